import type { Random } from '../base/random.ts';

const toNumber = (address: string): number => address.split('.').reduce((sum, octet) => sum * 256 + Number(octet), 0);

/** The IPv4 address that comes `offset` after `base`. */
export function addressAfter(base: string, offset: number): string {
  const value = toNumber(base) + offset;
  return [24, 16, 8, 0].map((shift) => (value >>> shift) & 255).join('.');
}

/**
 * Hands out the addresses of an IPv4 range in rotation, so that one just given back is the last to be reused. With a
 * seed the search starts at a place of the pod's own, so that the order in which pods come up seldom matters.
 */
export class AddressPool {
  readonly #cidr: string;
  readonly #random: Random | undefined;
  readonly #taken = new Set<string>();
  #next = 0;

  constructor(cidr: string, random?: Random) {
    this.#cidr = cidr;
    this.#random = random;
  }

  take(podKey = ''): string {
    const [base = '', bits] = this.#cidr.split('/');
    // The network, gateway and broadcast addresses are not for pods.
    const size = 2 ** (32 - Number(bits)) - 3;
    if (this.#random?.seed !== undefined) this.#next = this.#random.stream('pod address', podKey).below(size);
    for (let tried = 0; tried < size; tried++) {
      const address = addressAfter(base, 2 + (this.#next++ % size));
      if (!this.#taken.has(address)) return this.reserve(address);
    }
    throw new Error(`no IP addresses available in range set: ${this.#cidr}`);
  }

  reserve(address: string): string {
    this.#taken.add(address);
    return address;
  }

  release(address = ''): void {
    this.#taken.delete(address);
  }
}
