export const POD_CIDR_COUNT = 128 * 256;

/** A /24 for each node: 10.244.0.0/24 and upwards, and after 10.255 round to 10.128. */
export function podCidrFor(index: number): string {
  if (index >= POD_CIDR_COUNT) throw new RangeError(`there are pod addresses for at most ${POD_CIDR_COUNT} nodes`);
  return `10.${128 + ((116 + (index >> 8)) % 128)}.${index & 255}.0/24`;
}
