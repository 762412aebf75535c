import { getHeapStatistics, setFlagsFromString } from 'node:v8';

/** The loader supplies it, so it is absent when the source is run as it is. */
declare const keepBytecode: (() => void) | undefined;

const LARGE_HEAP_BYTES = 256 * 2 ** 20;
const HEAP_CHECK_MS = 5000;

/**
 * With V8's usual settings, its best optimizing compiler uses nearly as much CPU as the first thousand writes do, and a
 * test cluster seldom lives to earn that back. So it inlines less, and waits until a function has proved itself.
 */
const MODEST_COMPILER: Record<number, string[]> = {
  20: ['--max-inlined-bytecode-size-cumulative=100', '--interrupt-budget=400000'],
  22: ['--max-inlined-bytecode-size-cumulative=100', '--invocation-count-for-turbofan=6000'],
  // Maglev, a quick compiler, serves meanwhile.
  24: ['--no-maglev-inlining', '--invocation-count-for-turbofan=30000'],
};

/** V8 lets a heap grow to four times what is alive before it collects, which is a good bargain only while it is small. */
function growModestly(): void {
  const timer = setInterval(() => {
    if (getHeapStatistics().used_heap_size < LARGE_HEAP_BYTES) return;
    setFlagsFromString('--heap-growing-percent=30');
    clearInterval(timer);
  }, HEAP_CHECK_MS).unref();
}

/** Call this after start-up: a changed flag invalidates code caches. The library does not, since the process is not its own. */
export function tuneRuntime(): void {
  if (typeof keepBytecode === 'function') keepBytecode();
  // Other versions of V8 have other flags, and complain of one that they do not know.
  const major = Number.parseInt(process.versions.node, 10);
  const flags = MODEST_COMPILER[major];
  // The threads that help with minor collections cost more than they save.
  if (flags) for (const flag of [...flags, '--no-parallel-scavenge']) setFlagsFromString(flag);
  if (major <= 24) growModestly();
}
