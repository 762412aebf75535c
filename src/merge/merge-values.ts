import type { ListShape, Shape } from '../api/shape.ts';
import { deepEqual, own, setOwn } from '../base/json.ts';
import { itemElement } from './path-element.ts';
import { fieldShape, fieldsOf, hasGranularFields, hasGranularItems, hasNoFields, itemsOf } from './structure.ts';

/**
 * The configuration decides the order of its own items. An item that only the live list has stays ahead of the
 * shared item that followed it, and ahead of new items. Live items with one key give way to the configured one.
 */
function mergeItems(live: readonly unknown[], config: readonly unknown[], list: ListShape): readonly unknown[] {
  const liveElements = live.map((item) => itemElement(item, list));
  const elements = config.map((item) => itemElement(item, list));
  // A configuration has no repeats, and mostly names the items that it named last time.
  if (deepEqual(liveElements, elements)) {
    const merged = config.map((item, index) => mergeValues(live[index], item, list.items));
    return merged.every((item, index) => item === live[index]) ? live : merged;
  }
  const configured = new Map(elements.map((element, index) => [element, config[index]]));
  const counterparts = new Map<string, unknown>();
  for (const [index, element] of liveElements.entries())
    counterparts.set(element, counterparts.has(element) ? undefined : live[index]);
  const awaited = [...configured.keys()].filter((element) => counterparts.has(element)).reverse();

  const result: unknown[] = [];
  let cursor = 0;
  for (const [element, item] of configured) {
    const nextShared = awaited.at(-1);
    for (let at = liveElements[cursor]; at !== undefined && at !== nextShared; at = liveElements[cursor]) {
      cursor++;
      if (!configured.has(at)) result.push(live[cursor - 1]);
      else if (nextShared === undefined) break;
    }
    if (element === nextShared) {
      awaited.pop();
      cursor++;
    }
    result.push(mergeValues(counterparts.get(element), item, list.items));
  }
  return result.concat(live.filter((_, index) => index >= cursor && !configured.has(liveElements[index] ?? '')));
}

/** Lays a configuration over a live value. Nothing is removed: a null replaces only what has no parts. */
export function mergeValues(live: unknown, config: unknown, shape: Shape): unknown {
  if (live === undefined || live === config) return config;
  if (hasGranularItems(shape)) return itemsOf(live).length ? mergeItems(itemsOf(live), itemsOf(config), shape) : config;
  const liveFields = fieldsOf(live);
  const configFields = fieldsOf(config);
  if (!hasGranularFields(shape, config) || hasNoFields(liveFields)) return deepEqual(live, config) ? live : config;
  let result = liveFields;
  for (const name in configFields) {
    const before = own(liveFields, name);
    const after = mergeValues(before, configFields[name], fieldShape(shape, name));
    if (after === before || after === undefined) continue;
    if (result === liveFields) result = { ...liveFields };
    setOwn<unknown>(result, name, after);
  }
  return result;
}
