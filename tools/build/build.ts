// Makes dist/: the command with its loader, and the library, with type declarations and licence notices.
import { execFileSync, spawnSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import fs from 'node:fs';
import { createRequire } from 'node:module';
import path from 'node:path';
import { brotliCompressSync, constants } from 'node:zlib';
import { type BuildOptions, build, type Plugin } from 'esbuild';
import { DESCRIPTION_SOURCES, readDescriptions } from './descriptions.ts';
import { forStartUp, LAZY_BUILTIN } from './for-start-up.ts';

/** V8 reads JSON from a string several times faster than it reads the same as an object literal. */
const jsonAsText: Plugin = {
  name: 'json-as-text',
  setup(bundler) {
    bundler.onLoad({ filter: /(?:schema|releases.[\d.]+)\.json$/ }, ({ path: file }) => {
      const text = JSON.stringify(JSON.parse(fs.readFileSync(file, 'utf8')));
      return { contents: `export default JSON.parse(${JSON.stringify(text)})`, loader: 'js' };
    });
  },
};

function notices(packages: Iterable<string>): string {
  const sections = [...new Set(packages)].sort().map((name) => {
    const folder = path.join('node_modules', name);
    const { version, license } = JSON.parse(fs.readFileSync(path.join(folder, 'package.json'), 'utf8'));
    const file = fs.readdirSync(folder).find((each) => /^licen[sc]e/i.test(each));
    return `${name} ${version} (${license})\n\n${file ? fs.readFileSync(path.join(folder, file), 'utf8') : ''}`;
  });
  const preface =
    'This build includes parts of the packages below. The descriptions of API kinds and fields in it are by The Kubernetes\nAuthors, under the Apache License 2.0.\n';
  return [preface, ...sections].join(`\n${'-'.repeat(80)}\n`);
}

const packed = (text: string): string =>
  JSON.stringify(brotliCompressSync(text, { params: { [constants.BROTLI_PARAM_QUALITY]: 9 } }).toString('base64'));

/** Puts `source` in the place of the file that would load a task's thread from src/. */
const threadAs = (source: string): Plugin => ({
  name: 'thread-source',
  setup(bundler) {
    const contents = `import { brotliDecompressSync } from 'node:zlib';
      export const threadSource = () => brotliDecompressSync(Buffer.from(${packed(source)}, 'base64')).toString();`;
    bundler.onLoad({ filter: /thread-source\.ts$/ }, () => ({ contents, loader: 'js' }));
  },
});

const libraryBeside: Plugin = {
  name: 'library-beside',
  setup: (bundler) =>
    bundler.onResolve({ filter: /cluster\/index\.ts$/ }, () => ({ path: './index.js', external: true })),
};

/** Few clusters need these, so each has a file of its own, and takes no memory until it is used. */
const ON_DEMAND = ['asn1js', 'htmlparser2', 'jws'];
const onDemand: Plugin = {
  name: 'on-demand',
  setup(bundler) {
    const namespace = 'on-demand';
    bundler.onResolve({ filter: new RegExp(`^(${ON_DEMAND.join('|')})$`) }, ({ path }) => ({ path, namespace }));
    // Through `require`, since an import would be hoisted to the start of the bundle.
    bundler.onLoad({ filter: /./, namespace }, ({ path }) => ({
      contents: `module.exports = require('./${path}.cjs')`,
    }));
    bundler.onResolve({ filter: /./, namespace }, ({ path }) => ({ path, external: true }));
  },
};

const basics: BuildOptions = {
  bundle: true,
  platform: 'node',
  target: 'node20.20',
  minifyWhitespace: true,
  minifySyntax: true,
  lineLimit: 200,
  legalComments: 'none',
  metafile: true,
  // Its ES module reads `import.meta`, which the command's bundle does not have.
  alias: { tinyglobby: createRequire(import.meta.url).resolve('tinyglobby') },
  // Optional native accelerators of ws.
  external: ['bufferutil', 'utf-8-validate'],
};
const thread = await build({
  ...basics,
  entryPoints: ['src/cluster/task-thread.ts'],
  format: 'cjs',
  write: false,
  // A thread starts no others.
  plugins: [jsonAsText, threadAs('')],
});
const common: BuildOptions = {
  ...basics,
  define: { CORACLE_DESCRIPTIONS: packed(JSON.stringify(readDescriptions())) },
  plugins: [jsonAsText, onDemand, threadAs(thread.outputFiles.map(({ text }) => text).join(''))],
};

const [, , outDir = 'dist'] = process.argv;
const command = path.join(outDir, 'coracle.cjs');
const bundle = path.join(outDir, 'command.cjs');
const requireShim =
  "import { createRequire as __createRequire } from 'node:module'; const require = __createRequire(import.meta.url);";
for (const folder of ['types', 'bytecode']) fs.rmSync(path.join(outDir, folder), { recursive: true, force: true });
const results = await Promise.all([
  // For src/cli/loader.ts to run.
  build({
    ...common,
    entryPoints: ['src/cli/main.ts'],
    outfile: bundle,
    format: 'cjs',
    supported: { 'dynamic-import': false },
    banner: { js: `(function (require, keepBytecode) {'use strict';${LAZY_BUILTIN}` },
    footer: { js: '})' },
  }),
  build({
    ...common,
    entryPoints: ['src/library/index.ts'],
    outfile: path.join(outDir, 'index.js'),
    format: 'esm',
    banner: { js: requireShim },
  }),
  build({
    ...basics,
    entryPoints: ON_DEMAND.map((name) => ({ in: name, out: name })),
    outdir: outDir,
    outExtension: { '.js': '.cjs' },
    format: 'cjs',
  }),
]);
await build({
  entryPoints: ['src/fixtures/vitest.ts', 'src/fixtures/node-test.ts'],
  outdir: outDir,
  bundle: true,
  format: 'esm',
  packages: 'external',
  plugins: [libraryBeside],
});

const source = forStartUp(fs.readFileSync(bundle, 'utf8'));
fs.writeFileSync(bundle, source);
await build({
  entryPoints: ['src/cli/loader.ts'],
  outfile: command,
  format: 'cjs',
  define: { CORACLE_BUNDLE_HASH: JSON.stringify(createHash('sha256').update(source).digest('hex').slice(0, 16)) },
  banner: { js: '#!/usr/bin/env node' },
});
fs.chmodSync(command, 0o755);
// One run leaves the bytecode of what it used. Where a build may not listen on a port, the first start does that.
spawnSync(process.execPath, [command, 'exec', '-f', 'examples/hello.yaml', '--', process.execPath, '--version']);

const inputs = results.flatMap(({ metafile }) => Object.keys(metafile?.inputs ?? {}));
const bundled = inputs.flatMap((input) => /node_modules\/((?:@[^/]+\/)?[^/]+)/.exec(input)?.[1] ?? []);
fs.writeFileSync(path.join(outDir, 'THIRD-PARTY-NOTICES.txt'), notices([...bundled, ...DESCRIPTION_SOURCES]));

const declarations = ['-p', 'tools/build/tsconfig.types.json', '--outDir', path.join(outDir, 'types')];
execFileSync(process.execPath, ['node_modules/typescript/bin/tsc', ...declarations], { stdio: 'inherit' });
