import type { Stream } from '../../base/random.ts';

/**
 * Every position in a range of `size`, in the order to try them. The first `reserved` come last, so that values which
 * users choose from the bottom of the range seldom collide with those that the server chooses.
 */
export function* allocationOrder(size: bigint, reserved: bigint, stream: Stream): Iterable<bigint> {
  const random = (BigInt(stream.below(2 ** 32)) << 32n) + BigInt(stream.below(2 ** 32));
  const lower = reserved < size ? reserved : 0n;
  for (const [first, count] of [
    [lower, size - lower],
    [0n, lower],
  ] as const) {
    for (let step = 0n; step < count; step++) yield first + ((random + step) % count);
  }
}
