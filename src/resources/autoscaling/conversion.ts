import type { HorizontalPodAutoscaler as V1 } from '../../api/generated/autoscaling-v1.ts';
import type { MetricSpec, MetricStatus, HorizontalPodAutoscaler as V2 } from '../../api/generated/autoscaling-v2.ts';
import { goJson } from '../../api/go-format.ts';
import { goValue } from '../../api/go-value.ts';
import type { KubeObject } from '../../api/object.ts';
import { type ApiSchema, FULL_SCHEMA, structShape } from '../../api/schema.ts';
import type { Shape } from '../../api/shape.ts';
import { normalize } from '../../codec/normalize.ts';
import { listOf, readAnnotation } from '../annotation-json.ts';
import { ANNOTATION_PREFIX, cpuMetric, withoutCarried } from './defaults.ts';
import { flatten, type Side, unflatten } from './flat-metrics.ts';

const V1_ID = 'autoscaling.v1.HorizontalPodAutoscaler';
export const V2_ID = 'autoscaling.v2.HorizontalPodAutoscaler';
const BEHAVIOR = 'autoscaling.v2.HorizontalPodAutoscalerBehavior';

const isCpu = ({ type, resource }: MetricSpec | MetricStatus): boolean =>
  type === 'Resource' && resource?.name === 'cpu';
const cpuTarget = (metric: MetricSpec): number | undefined =>
  isCpu(metric) ? metric.resource?.target.averageUtilization : undefined;

export function toV1({ kind, metadata, spec, status }: V2, schema: ApiSchema): V1 {
  const annotations = withoutCarried(metadata.annotations);
  const carried = {
    metrics: spec.metrics
      ?.filter((metric) => cpuTarget(metric) === undefined)
      .map((metric) => flatten(metric, 'target')),
    behavior: goValue(BEHAVIOR, spec.behavior, schema),
    'current-metrics': status.currentMetrics?.map((metric) => flatten(metric, 'current')),
    conditions: status.conditions,
  };
  for (const [name, value] of Object.entries(carried))
    if (value && Object.keys(value).length) annotations[`${ANNOTATION_PREFIX}${name}`] = goJson(value);
  const targets = spec.metrics?.map(cpuTarget);
  const readings = status.currentMetrics?.filter(isCpu).map(({ resource }) => resource?.current.averageUtilization);
  return normalize(structShape(V1_ID), {
    kind,
    apiVersion: 'autoscaling/v1',
    metadata: { ...metadata, annotations },
    spec: { ...spec, targetCPUUtilizationPercentage: targets?.find((each) => each !== undefined) },
    status: { ...status, currentCPUUtilizationPercentage: readings?.findLast((each) => each !== undefined) },
  });
}

/** Without the defaults of version 2, which only storing adds. An annotation that cannot be read is dropped. */
export function toV2({ kind, metadata, spec, status }: V1): V2 {
  const carried = <T>(name: string, shape: Shape, side?: Side): T | null | undefined => {
    const text = metadata.annotations?.[`${ANNOTATION_PREFIX}${name}`];
    const adapt = (parsed: unknown): unknown =>
      side && Array.isArray(parsed) ? parsed.map((each) => unflatten(each, side)) : parsed;
    return text ? readAnnotation<T>(text, shape, adapt).value : undefined;
  };
  const target = spec.targetCPUUtilizationPercentage;
  const averageUtilization = status.currentCPUUtilizationPercentage;
  const others = carried<MetricSpec[]>('metrics', listOf('autoscaling.v2.MetricSpec'), 'target') ?? [];
  const behavior = carried<object>('behavior', structShape(BEHAVIOR)) ?? {};
  const reading = { type: 'Resource', resource: { name: 'cpu', current: { averageUtilization } } };
  return normalize(structShape(V2_ID), {
    kind,
    apiVersion: 'autoscaling/v2',
    metadata: { ...metadata, annotations: withoutCarried(metadata.annotations) },
    spec: {
      ...spec,
      metrics: target === undefined && others.length ? others : [...others, cpuMetric(target)],
      behavior: Object.keys(behavior).length ? behavior : undefined,
    },
    status: {
      ...status,
      currentMetrics:
        carried('current-metrics', listOf('autoscaling.v2.MetricStatus'), 'current') ??
        (averageUtilization === undefined ? undefined : [reading]),
      conditions: carried('conditions', listOf('autoscaling.v2.HorizontalPodAutoscalerCondition')),
    },
  });
}

export function convertAutoscalers(
  objects: readonly KubeObject[],
  apiVersion: string,
  schema = FULL_SCHEMA,
): KubeObject[] {
  return objects.map((object) => {
    if (object.apiVersion === apiVersion) return object;
    // What an apply has merged is converted before it is normalized.
    return apiVersion === 'autoscaling/v1'
      ? toV1(normalize(structShape(V2_ID), object), schema)
      : toV2(normalize(structShape(V1_ID), object));
  });
}

/**
 * Upstream converts what a webhook made of version 1 into the object that it already has. Unless a CPU target replaces
 * them, that object's metrics stay on after the annotation's: the first as it was, and the rest blank.
 */
export function convertedOver(patched: KubeObject, earlier: KubeObject): KubeObject {
  const [view, before] = convertAutoscalers([patched, earlier], 'autoscaling/v2') as [V2, V2];
  const { metrics = [] } = view.spec;
  if (metrics.some((metric) => cpuTarget(metric) !== undefined)) return patched;
  const left = (before.spec.metrics ?? []).map((metric, index) => (index ? { type: '' } : metric));
  return { ...view, spec: { ...view.spec, metrics: [...metrics, ...left] } } as V2;
}
