import fs from 'node:fs';

/** Every fenced block of the README and the docs. Its `name` is its page and its first line. */
export function codeBlocks() {
  const pages = [
    'README.md',
    ...fs
      .readdirSync('docs')
      .filter((name) => name.endsWith('.md'))
      .map((name) => `docs/${name}`),
  ];
  return pages.flatMap((page) =>
    [...fs.readFileSync(page, 'utf8').matchAll(/^ *(`{3,}|~{3,})(\w*).*\n([\s\S]*?)^ *\1$/gm)].map(
      ([, , language, code]) => ({
        name: `${page}: ${code.split('\n')[0]}`,
        language,
        code,
      }),
    ),
  );
}
