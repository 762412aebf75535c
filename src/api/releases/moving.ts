import { DEFAULT_VERSION, minorOf } from '../version.ts';

/** What does not say its release was written when there was only this one. */
export const FIRST_VERSION = '1.34';

/** Throws unless a cluster of `wanted` can hold what `holder` has. An older release would lose fields. */
export function checkMove(holder: string, written: string = FIRST_VERSION, wanted: string = DEFAULT_VERSION): void {
  if (minorOf(wanted) < minorOf(written))
    throw new Error(
      `${holder} holds a cluster of Kubernetes ${written}, which cannot move down to 1.${minorOf(wanted)}: start a new cluster, with another name or data directory`,
    );
}
