// The build replaces this file with one that holds the thread's whole program, since dist/ has no sources to load.

import { createRequire } from 'node:module';
import { pathToFileURL } from 'node:url';

/** A CommonJS script that runs `cluster/task-thread.ts`. */
export function threadSource(): string {
  // Only the loader's ES module can register itself.
  const loader = pathToFileURL(
    createRequire(import.meta.url)
      .resolve('tsx/esm/api')
      .replace(/cjs$/, 'mjs'),
  );
  const entry = new URL('../../cluster/task-thread.ts', import.meta.url);
  return `import(${JSON.stringify(loader)}).then(({ register }) => register() && import(${JSON.stringify(entry)}))`;
}
