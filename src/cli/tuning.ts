import { getHeapStatistics, setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';

/** The loader supplies it, so it is absent when the source is run as it is. */
declare const keepBytecode: (() => void) | undefined;

const SMALL_HEAP_BYTES = 48 * 2 ** 20;
const LARGE_HEAP_BYTES = 256 * 2 ** 20;
const HEAP_CHECK_MS = 5000;
const IDLE_CHECK_MS = 500;
const IDLE_UTILIZATION = 0.05;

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

/**
 * A small heap may grow to four times what is alive before it is collected, which saves most collections for little
 * memory. V8 would allow a large one as much, which is no bargain. In between, 0 leaves the choice to V8.
 */
function growBySize(): void {
  let percent = 0;
  const adjust = (): void => {
    const used = getHeapStatistics().used_heap_size;
    const wanted = used < SMALL_HEAP_BYTES ? 300 : used < LARGE_HEAP_BYTES ? 0 : 30;
    if (wanted !== percent) setFlagsFromString(`--heap-growing-percent=${wanted}`);
    percent = wanted;
    if (used >= LARGE_HEAP_BYTES) clearInterval(timer);
  };
  const timer = setInterval(adjust, HEAP_CHECK_MS).unref();
  adjust();
}

/** A collection that also gives memory back to the system. Node 20 has one only for its debugger. */
async function collectAndShrink(major: number): Promise<void> {
  if (major > 20) {
    setFlagsFromString('--expose-gc');
    runInNewContext('gc')({ type: 'major', execution: 'sync', flavor: 'last-resort' });
  } else if (process.features.inspector) {
    const session = new (await import('node:inspector')).Session();
    session.connect();
    session.post('HeapProfiler.collectGarbage', () => setImmediate(() => session.disconnect()));
  }
}

/** A tenth of a new cluster's memory is what its start left behind, which V8 would keep for long. */
function shrinkOnceIdle(major: number): void {
  let last = performance.eventLoopUtilization();
  const timer = setInterval(() => {
    const { utilization } = performance.eventLoopUtilization(last);
    last = performance.eventLoopUtilization();
    if (utilization > IDLE_UTILIZATION) return;
    clearInterval(timer);
    // On a heap that has filled meanwhile, it would hold up requests.
    if (getHeapStatistics().used_heap_size < SMALL_HEAP_BYTES) void collectAndShrink(major);
  }, IDLE_CHECK_MS).unref();
}

/** Call this after start-up: a changed flag invalidates code caches. The library does not, since the process is not its own. */
export function tuneRuntime(): void {
  if (typeof keepBytecode === 'function') keepBytecode();
  // Other versions of V8 have other flags, and complain of one that they do not know.
  const major = Number.parseInt(process.versions.node, 10);
  const flags = MODEST_COMPILER[major];
  // The threads that help with minor collections cost more than they save.
  if (flags) for (const flag of [...flags, '--no-parallel-scavenge']) setFlagsFromString(flag);
  if (major > 24) return;
  growBySize();
  shrinkOnceIdle(major);
}
