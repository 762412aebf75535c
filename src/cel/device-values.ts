import type { Device, DeviceAttribute } from '../api/generated/resource-v1.ts';
import { orFail, readQuantity } from './library/quantities.ts';
import { readVersion } from './library/semver.ts';
import { BuiltMap, type Value } from './values.ts';

/** A domain in which the device has nothing is an empty map, and no error. */
class Domains extends BuiltMap {
  override get(key: Value): Value | undefined {
    return super.get(key) ?? (typeof key === 'string' ? new BuiltMap() : undefined);
  }

  override has(key: Value): boolean {
    return super.get(key) !== undefined;
  }
}

/** A name without a domain is in the driver's. */
function byDomain<T>(driver: string, entries: Record<string, T> | undefined, read: (entry: T) => Value): Value {
  const domains = new Domains();
  for (const [name, entry] of Object.entries(entries ?? {})) {
    const slash = name.indexOf('/');
    const domain = slash < 0 ? driver : name.slice(0, slash);
    domains.set(domain, (domains.get(domain) as BuiltMap).set(name.slice(slash + 1), read(entry)));
  }
  return domains;
}

function attributeValue({ int, bool, string, version }: DeviceAttribute): Value {
  if (version !== undefined) return orFail(readVersion(version));
  return int === undefined ? (bool ?? string ?? '') : BigInt(int);
}

/** The variable `device`. */
export const deviceValue = (driver: string, { attributes, capacity }: Device): Value =>
  new BuiltMap()
    .set('driver', driver)
    .set('attributes', byDomain(driver, attributes, attributeValue))
    .set(
      'capacity',
      byDomain(driver, capacity, ({ value }) => orFail(readQuantity(value))),
    );
