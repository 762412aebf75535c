interface Section {
  type: number;
  address: number;
  offset: number;
  size: number;
}

const RELOCATIONS = 4;
const NO_BITS = 8;
const RELATIVE = 8;

/** A 64-bit little-endian ELF executable, as it would look loaded at address zero. */
export class Elf {
  readonly bytes: Buffer;
  readonly sections = new Map<string, Section>();
  readonly #loaded: Section[];

  constructor(bytes: Buffer) {
    this.bytes = bytes;
    const table = this.u64(0x28);
    const names = this.u64(table + bytes.readUInt16LE(0x3e) * 64 + 24);
    for (let index = 1; index < bytes.readUInt16LE(0x3c); index++) {
      const header = table + index * 64;
      const name = names + bytes.readUInt32LE(header);
      this.sections.set(bytes.toString('latin1', name, bytes.indexOf(0, name)), {
        type: bytes.readUInt32LE(header + 4),
        address: this.u64(header + 16),
        offset: this.u64(header + 24),
        size: this.u64(header + 32),
      });
    }
    this.#loaded = [...this.sections.values()].filter((section) => section.address && section.type !== NO_BITS);
    for (const section of this.#loaded) if (section.type === RELOCATIONS) this.#relocate(section);
  }

  u64(offset: number): number {
    return this.bytes.readUInt32LE(offset) + this.bytes.readUInt32LE(offset + 4) * 2 ** 32;
  }

  /** The file offset of an address, or -1. */
  offsetOf(address: number): number {
    const section = this.#loaded.find((each) => address >= each.address && address < each.address + each.size);
    return section ? address - section.address + section.offset : -1;
  }

  section(suffix: string): Section {
    const found = [...this.sections].find(([name]) => name.endsWith(suffix));
    if (!found) throw new Error(`the executable has no ${suffix} section`);
    return found[1];
  }

  #relocate({ offset, size }: Section): void {
    for (let entry = offset; entry < offset + size; entry += 24) {
      const target = this.bytes.readUInt32LE(entry + 8) === RELATIVE ? this.offsetOf(this.u64(entry)) : -1;
      if (target >= 0) this.bytes.copy(this.bytes, target, entry + 16, entry + 24);
    }
  }
}
