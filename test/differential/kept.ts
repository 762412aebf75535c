// Sequences that once showed a difference, each with upstream's transcript, one on each line of a family's file.
import fs from 'node:fs';

const fileFor = (name) => new URL(`recordings/${name}.jsonl`, import.meta.url);

export function keptSequences(name) {
  if (!fs.existsSync(fileFor(name))) return [];
  return fs
    .readFileSync(fileFor(name), 'utf8')
    .split('\n')
    .filter(Boolean)
    .map((line) => JSON.parse(line));
}

export function writeKept(name, kept) {
  fs.mkdirSync(new URL('recordings/', import.meta.url), { recursive: true });
  fs.writeFileSync(fileFor(name), kept.map((each) => `${JSON.stringify(each)}\n`).join(''));
}
