export interface BackOff {
  firstMs: number;
  longestMs: number;
}

/** The wait after so many failures in a row: none for none, and then doubling. */
export function backOffDelay({ firstMs, longestMs }: BackOff, failures: number): number {
  return failures < 1 ? 0 : Math.min(longestMs, firstMs * 2 ** (failures - 1));
}
