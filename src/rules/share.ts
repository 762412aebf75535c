/** The number that a count or a percentage, such as `maxSurge`, stands for. */
export const shareOf = (whole: number, value: number | string | undefined, round: (share: number) => number): number =>
  typeof value === 'string' ? round((Number.parseInt(value, 10) * whole) / 100) : (value ?? 0);
