import type { Elf } from './elf.ts';

export interface GoField {
  name: string;
  tag: string;
  /** Such as `*int32`, `[]k8s.io/api/core/v1.Container` or `map:string`. */
  type: string;
  /** The type as Go prints it, such as `v1.RestartPolicy`. */
  printed: string;
}

// Go's reflect.Kind, by number.
const KINDS: Record<number, string> = {
  1: 'bool',
  2: 'int',
  5: 'int32',
  6: 'int64',
  8: 'uint8',
  14: 'float64',
  20: 'interface',
  21: 'map',
  22: 'pointer',
  23: 'slice',
  24: 'string',
  25: 'struct',
};
const UNCOMMON = 1;
const EXTRA_STAR = 2;
const NAMED = 4;

/** Every named struct in a linux/amd64 Go executable, by `package/path.Name`, read from its reflection metadata. */
export function readGoStructs(elf: Elf): Map<string, GoField[]> {
  const { bytes } = elf;
  // runtime.moduledata begins with a pointer to the line table, and holds the bounds of the type metadata.
  let moduleData = elf.section('.noptrdata').offset;
  while (elf.u64(moduleData) !== elf.section('gopclntab').address) moduleData += 8;
  const first = elf.u64(moduleData + 296);
  const end = elf.u64(moduleData + 304);
  const shift = elf.offsetOf(first) - first;

  const text = (start: number): [string, number] => {
    let at = start;
    let length = 0;
    for (let bits = 0, more = true; more; bits += 7) {
      length |= (bytes.readUInt8(at) & 127) << bits;
      more = bytes.readUInt8(at++) > 127;
    }
    return [bytes.toString('utf8', at, at + length), at + length];
  };
  const nameAt = (address: number): { name: string; tag: string } => {
    const offset = elf.offsetOf(address);
    const [name, next] = text(offset + 1);
    return { name, tag: bytes.readUInt8(offset) & 2 ? text(next)[0] : '' };
  };
  const flags = (type: number): number => bytes.readUInt8(type + 20);
  const kind = (type: number): string => KINDS[bytes.readUInt8(type + 23) & 31] ?? 'other';
  const follow = (pointer: number): number => elf.u64(pointer) + shift;
  const printed = (type: number): string =>
    nameAt(first + bytes.readInt32LE(type + 40)).name.slice(flags(type) & EXTRA_STAR ? 1 : 0);
  const qualified = (type: number): string =>
    `${nameAt(first + bytes.readInt32LE(type + 80)).name}.${printed(type).replace(/^[^.]*\./, '')}`;
  const describe = (type: number): string => {
    if (kind(type) === 'pointer') return `*${describe(follow(type + 48))}`;
    if (kind(type) === 'slice') return `[]${describe(follow(type + 48))}`;
    if (kind(type) === 'map') return `map:${describe(follow(type + 56))}`;
    return kind(type) === 'struct' && flags(type) & UNCOMMON ? qualified(type) : kind(type);
  };

  const structs = new Map<string, GoField[]>();
  for (let address = first; address < end - 96; address += 8) {
    const type = address + shift;
    if (kind(type) !== 'struct' || (flags(type) & (UNCOMMON | NAMED)) !== (UNCOMMON | NAMED)) continue;
    const length = elf.u64(type + 64);
    if (length !== elf.u64(type + 72) || length > 500 || (length && elf.u64(type + 56) !== address + 96)) continue;
    try {
      const fields = Array.from({ length }, (_, index) => type + 96 + index * 24).map((field) => ({
        ...nameAt(elf.u64(field)),
        type: describe(follow(field + 8)),
        printed: printed(follow(field + 8)),
      }));
      structs.set(qualified(type), fields);
    } catch {
      // The scan has no index, so some bytes only look like a struct until their pointers are followed.
    }
  }
  return structs;
}
