// The annotations of version 1 hold metrics in an older, flat layout.
import { isObject, type JsonObject } from '../../base/json.ts';
import { memberOf } from '../annotation-json.ts';
import type { Source } from './metric-sources.ts';

/** The name under which a metric has its amounts: `target` in the spec, and `current` in the status. */
export type Side = 'target' | 'current';

/** Each flat name, in order, with its path in version 2. `*` stands for the side, and `!` marks an amount that is never absent. */
const RESOURCE = { name: 'name', '*AverageUtilization': '*.averageUtilization', '*AverageValue': '*.averageValue' };
const LAYOUTS: Record<Source, Record<string, string>> = {
  object: {
    target: 'describedObject',
    metricName: 'metric.name',
    '*Value': '*.value!',
    selector: 'metric.selector',
    averageValue: '*.averageValue',
  },
  pods: { metricName: 'metric.name', '*AverageValue': '*.averageValue!', selector: 'metric.selector' },
  resource: RESOURCE,
  containerResource: { ...RESOURCE, container: 'container' },
  external: {
    metricName: 'metric.name',
    metricSelector: 'metric.selector',
    '*Value': '*.value',
    '*AverageValue': '*.averageValue',
  },
};
const ALWAYS_CURRENT = ['resource.averageValue', 'containerResource.averageValue', 'external.value'];

function* layoutOf(
  source: Source,
  side: Side,
): Iterable<{ flat: string; outer: string; inner?: string; zero?: string }> {
  for (const [flat, path] of Object.entries(LAYOUTS[source])) {
    const [outer = '', inner] = path.replace('*', side).replace('!', '').split('.');
    const always = path.endsWith('!') || (side === 'current' && ALWAYS_CURRENT.includes(`${source}.${inner}`));
    yield { flat: flat.replace('*', side), outer, inner, zero: always ? '0' : undefined };
  }
}

function targetType(source: Source, { value, averageValue, averageUtilization }: JsonObject): string {
  if (averageUtilization != null) return 'Utilization';
  return value != null && (source === 'external' || averageValue == null) ? 'Value' : 'AverageValue';
}

function mapSources(metric: unknown, convert: (body: JsonObject, source: Source) => JsonObject): unknown {
  if (!isObject(metric)) return metric;
  const bodies = (Object.keys(LAYOUTS) as Source[]).map((source) => {
    const body = memberOf(metric, source);
    return [source, isObject(body) ? convert(body, source) : body];
  });
  return { type: memberOf(metric, 'type'), ...Object.fromEntries(bodies) };
}

export const flatten = (metric: object, side: Side): unknown =>
  mapSources(metric, (body, source) => {
    const result: JsonObject = {};
    for (const { flat, outer, inner, zero } of layoutOf(source, side))
      result[flat] = (inner ? (body[outer] as JsonObject)[inner] : body[outer]) ?? zero;
    return result;
  });

export const unflatten = (metric: unknown, side: Side): unknown =>
  mapSources(metric, (body, source) => {
    const result: JsonObject = {};
    for (const { flat, outer, inner, zero } of layoutOf(source, side)) {
      const value = memberOf(body, flat) ?? zero;
      result[outer] = inner ? { ...(result[outer] as JsonObject), [inner]: value } : value;
    }
    const amounts = result[side] as JsonObject;
    if (side === 'target') amounts.type = targetType(source, amounts);
    return result;
  });
