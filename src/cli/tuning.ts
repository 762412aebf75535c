import { setFlagsFromString } from 'node:v8';

/** The loader supplies it, so it is absent when the source is run as it is. */
declare const keepBytecode: (() => void) | undefined;

/**
 * With V8's usual settings, the optimizing compiler uses nearly as much CPU as the first thousand writes do, and a test
 * cluster seldom lives to earn that back. Call this after start-up: a changed flag invalidates Node's own code cache.
 * The library does not, since the process is not its own.
 */
export function compileModestly(): void {
  if (typeof keepBytecode === 'function') keepBytecode();
  // Later versions of V8 have other tiers and other flags, and complain of one that they do not know.
  if (!process.versions.node.startsWith('20.')) return;
  setFlagsFromString('--max-inlined-bytecode-size-cumulative=100');
  setFlagsFromString('--interrupt-budget=400000');
}
