// The `devices` of a pool of nodes: what they may say, and which devices that means.
import type { Device, DeviceAttribute } from '../api/generated/resource-v1.ts';
import { byteLength } from '../api/go-format.ts';
import { canonicalQuantity, nanosOf } from '../api/quantity.ts';
import { dnsLabel, dnsSubdomain, isSemanticVersion } from '../api/validation/formats.ts';
import { listAt, mappingAt, textAt } from '../base/fields.ts';
import { isObject } from '../base/json.ts';

const MAX_DEVICES = 1024;
const MAX_PROPERTIES = 32;
const MAX_VALUE_BYTES = 64;
/** With its number, a device's name must fit in a label. */
const MAX_NAME = 58;

type Attribute = string | number | boolean | { version: string };

/** Devices that are alike, on each node of a pool. */
export interface PoolDevices {
  /** The DRA driver whose ResourceSlices list them, such as `gpu.example.com`. */
  driver: string;
  /** The devices are NAME-0, NAME-1 and so on. The default is the driver's first word. */
  name?: string;
  /** On each node. The default is 1. */
  count?: number;
  /** Text, whole numbers, booleans and versions. The devices take turns at the values of a list. */
  attributes?: Readonly<Record<string, Attribute | readonly Attribute[]>>;
  /** Quantities, such as `{ memory: '80Gi' }`. */
  capacity?: Readonly<Record<string, string | number>>;
}

/** Devices that have been checked. */
export interface DeviceGroup extends Required<PoolDevices> {
  attributes: Record<string, Attribute[]>;
  capacity: Record<string, string>;
}

type Format = (text: string) => readonly string[];

const atMost =
  (bytes: number, format: Format = () => []): Format =>
  (text) =>
    byteLength(text) > bytes ? [`it must be no more than ${bytes} bytes`] : format(text);

const driverName = atMost(63, dnsSubdomain);
const version = atMost(MAX_VALUE_BYTES, (text) =>
  isSemanticVersion(text) ? [] : ['it must be a version such as 1.2.3'],
);

function propertyName(text: string): readonly string[] {
  const [, domain, name] = /^(?:([^/]*)\/)?([A-Za-z_]\w{0,31})$/.exec(text) ?? [];
  if (!name)
    return ['it must be up to 32 letters, digits and _ with no digit first, perhaps after a domain and a slash'];
  return domain === undefined ? [] : driverName(domain);
}

function readAttribute(value: unknown, at: string): Attribute {
  if (typeof value === 'boolean' || Number.isSafeInteger(value)) return value as boolean | number;
  if (typeof value === 'string') return textAt(value, at, atMost(MAX_VALUE_BYTES));
  if (isObject(value)) return { version: textAt(mappingAt(value, at, ['version']).version, `${at}.version`, version) };
  throw new TypeError(`${at} must be text, a whole number, true, false, or a version such as { version: 1.2.3 }`);
}

function readAttributes(value: unknown, at: string): Attribute[] {
  if (!Array.isArray(value)) return [readAttribute(value, at)];
  if (value.length === 0) throw new TypeError(`${at} cannot be an empty list`);
  return listAt(value, at, readAttribute);
}

function readQuantity(value: unknown, at: string): string {
  try {
    const text = typeof value === 'number' ? String(value) : textAt(value, at);
    if (nanosOf(text) >= 0n) return canonicalQuantity(text);
  } catch {
    // Refused below, in words that name what is wanted.
  }
  throw new TypeError(`${at} must be a quantity such as 4 or 16Gi`);
}

function readProperties<T>(value: unknown, at: string, read: (each: unknown, at: string) => T): Record<string, T> {
  const entries = Object.entries(mappingAt(value, at));
  return Object.fromEntries(
    entries.map(([key, each]) => [textAt(key, `a key of ${at}`, propertyName), read(each, `${at}.${key}`)]),
  );
}

function readGroup(given: unknown, at: string): DeviceGroup {
  const fields = mappingAt(given, at, ['driver', 'name', 'count', 'attributes', 'capacity']);
  if (fields.driver === undefined) throw new TypeError(`${at} needs a driver, such as gpu.example.com`);
  const driver = textAt(fields.driver, `${at}.driver`, driverName);
  const { name = driver.split('.')[0], count = 1, attributes = {}, capacity = {} } = fields;
  if (!Number.isInteger(count) || Number(count) < 0) throw new TypeError(`${at}.count must be a whole number`);
  const group = {
    driver,
    name: textAt(name, `${at}.name`, atMost(MAX_NAME, dnsLabel)),
    count: Number(count),
    attributes: readProperties(attributes, `${at}.attributes`, readAttributes),
    capacity: readProperties(capacity, `${at}.capacity`, readQuantity),
  };
  if (Object.keys(group.attributes).length + Object.keys(group.capacity).length > MAX_PROPERTIES)
    throw new TypeError(`${at} may have ${MAX_PROPERTIES} attributes and capacities in all`);
  return group;
}

/** Throws a TypeError that names the first fault. */
export function readDevices(given: unknown, at: string): DeviceGroup[] {
  const groups = listAt(given, at, readGroup);
  if (groups.reduce((sum, { count }) => sum + count, 0) > MAX_DEVICES)
    throw new TypeError(`${at} may have ${MAX_DEVICES} devices in all`);
  return groups;
}

function typed(value: Attribute): DeviceAttribute {
  if (typeof value === 'object') return value;
  if (typeof value === 'string') return { string: value };
  return typeof value === 'number' ? { int: value } : { bool: value };
}

function mapValues<A, B>(map: Record<string, A>, change: (value: A) => B): Record<string, B> | undefined {
  const entries = Object.entries(map).map(([key, value]) => [key, change(value)]);
  return entries.length > 0 ? Object.fromEntries(entries) : undefined;
}

/** One node's devices, by driver. Groups of one driver and name go on counting. */
export function devicesByDriver(groups: readonly DeviceGroup[]): Map<string, Device[]> {
  const drivers = new Map<string, Device[]>();
  const counted = new Map<string, number>();
  for (const { driver, name, count, attributes, capacity } of groups) {
    const before = counted.get(`${driver}/${name}`) ?? 0;
    counted.set(`${driver}/${name}`, before + count);
    const devices = Array.from({ length: count }, (_, index) => ({
      name: `${name}-${before + index}`,
      attributes: mapValues(attributes, (values) => typed(values[index % values.length] as Attribute)),
      capacity: mapValues(capacity, (value) => ({ value })),
    }));
    drivers.set(driver, [...(drivers.get(driver) ?? []), ...devices]);
  }
  return drivers;
}
