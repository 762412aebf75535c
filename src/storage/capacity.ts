// How much a cluster may hold. Every object is in memory, so more than this would end the process.
import { getHeapStatistics } from 'node:v8';
import { StatusError } from '../api/status.ts';
import type { Write } from './journal.ts';

const MIB = 2 ** 20;
/** What an object costs beyond its JSON: its indexes, and what controllers and nodes keep about it. */
const OVERHEAD_BYTES = 4096;
/** V8's young generation, and the program. */
const RESERVED_HEAP_BYTES = 72 * MIB;
/** Objects that exist may grow this far past the limit, so that statuses can still be written. */
const GROWTH_ALLOWANCE = 1.25;

const usableHeap = (): number => getHeapStatistics().heap_size_limit - RESERVED_HEAP_BYTES;

export const defaultCapacity = (): number => Math.max(2 * MIB, Math.min(1024 * MIB, usableHeap() / 3));

/** `size` is the length of the object's JSON, or undefined for no object. */
export const chargeFor = (size: number | undefined): number => (size === undefined ? 0 : size + OVERHEAD_BYTES);

export function clusterFull(limit: number): StatusError {
  const advice = 'delete some objects, or scale down what makes them';
  const message = `the cluster is full: it holds at most ${Math.floor(limit / MIB)} MiB of objects; ${advice}`;
  return new StatusError(507, 'InsufficientStorage', message);
}

/** Whether a write that adds `growth` to the `held` bytes must be refused. Nothing that is on its way out ever is. */
export function exceeds(limit: number, held: number, growth: number, { object, isNew }: Write): boolean {
  if (growth <= 0 || held + growth <= limit) return false;
  // The Event that says why pods cannot be made needs room too.
  const explains = object?.kind === 'Event' && 'reason' in object && object.reason === 'FailedCreate';
  return (
    (isNew === true && !explains) || (held + growth > limit * GROWTH_ALLOWANCE && !object?.metadata.deletionTimestamp)
  );
}
