// What the scheduler asks of CEL. Both sides are plain data, since the answer may come from another thread.
import type { Device } from './generated/resource-v1.ts';

export interface SelectionQuery {
  /** A device must meet all, and they are tried in order. */
  expressions: readonly string[];
  slices: readonly { driver: string; devices: readonly Device[] }[];
}

/** Whether a device is selected, or else which expression failed on it, and how. */
export type Verdict = boolean | { index: number; error: string };

/** Resolves to a verdict for each device of each slice. */
export type SelectDevices = (query: SelectionQuery) => Promise<Verdict[][]>;
