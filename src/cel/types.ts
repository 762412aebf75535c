export interface Type {
  readonly name: string;
  readonly params: readonly Type[];
  /** A placeholder, such as the item type of `[]`, which the checker goes on to infer. */
  readonly variable?: boolean;
  /** For objects: a field's type. */
  readonly field?: (name: string) => Type | undefined;
  /** For the types that a schema declares: the most items or bytes that a value can have. */
  readonly maxSize?: number;
}

export const named = (name: string, ...params: Type[]): Type => ({ name, params });

export const DYN = named('dyn');
export const BOOL = named('bool');
export const INT = named('int');
export const DOUBLE = named('double');
export const STRING = named('string');
export const BYTES = named('bytes');
export const TIMESTAMP = named('google.protobuf.Timestamp');
export const DURATION = named('google.protobuf.Duration');
/** Of an expression that has been complained about already. It fits anywhere, so that one mistake is told once. */
export const ERROR = named('!error!');

export const listOf = (item: Type): Type => named('list', item);
export const mapOf = (key: Type, value: Type): Type => named('map', key, value);
export const optionalOf = (value: Type): Type => named('optional_type', value);

export function objectOf(name: string, fields: Readonly<Record<string, Type>>): Type {
  return { name, params: [], field: (field) => (Object.hasOwn(fields, field) ? fields[field] : undefined) };
}

export const isOpen = ({ name }: Type): boolean => name === DYN.name || name === ERROR.name;

/** What an optional holds, or undefined for any other type. */
export const heldBy = ({ name, params }: Type): Type | undefined => (name === 'optional_type' ? params[0] : undefined);

export function sameType(a: Type, b: Type): boolean {
  if (a === b) return true;
  if (a.name !== b.name || a.params.length !== b.params.length) return false;
  return a.params.every((param, index) => sameType(param, b.params[index] as Type));
}

const SHORT_NAMES: Record<string, string> = {
  null_type: 'null',
  [TIMESTAMP.name]: 'timestamp',
  [DURATION.name]: 'duration',
};

export function formatType({ name, params }: Type): string {
  return params.length ? `${name}(${params.map(formatType).join(', ')})` : (SHORT_NAMES[name] ?? name);
}
