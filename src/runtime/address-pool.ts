const toNumber = (address: string): number => address.split('.').reduce((sum, octet) => sum * 256 + Number(octet), 0);

/** The IPv4 address that comes `offset` after `base`. */
export function addressAfter(base: string, offset: number): string {
  const value = toNumber(base) + offset;
  return [24, 16, 8, 0].map((shift) => (value >>> shift) & 255).join('.');
}

/** Hands out the addresses of an IPv4 range in rotation, so that one just given back is the last to be reused. */
export class AddressPool {
  readonly #cidr: string;
  readonly #taken = new Set<string>();
  #next = 0;

  constructor(cidr: string) {
    this.#cidr = cidr;
  }

  take(): string {
    const [base = '', bits] = this.#cidr.split('/');
    // The network, gateway and broadcast addresses are not for pods.
    const size = 2 ** (32 - Number(bits)) - 3;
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
