import type {
  CrossVersionObjectReference,
  HorizontalPodAutoscalerSpec,
  HPAScalingRules,
  MetricIdentifier,
  MetricSpec,
  MetricTarget,
} from '../../api/generated/autoscaling-v2.ts';
import { nanosOf } from '../../api/quantity.ts';
import type { Check } from '../../api/validation/check.ts';
import { dnsLabel, pathSegment } from '../../api/validation/formats.ts';
import { containerResourceName } from '../pod/resources.ts';
import { SOURCES, type Source, sourceOfType, typeOfSource } from './metric-sources.ts';

/** The fields of all the sources together. */
interface SourceBody {
  describedObject?: CrossVersionObjectReference;
  metric?: MetricIdentifier;
  name?: string;
  container?: string;
  target: MetricTarget;
}

const isMalformed = (apiVersion = ''): boolean => apiVersion.split('/').length > 2;

function validateReference(
  { kind, name, apiVersion = '' }: CrossVersionObjectReference,
  at: Check,
  strictness: 'none' | 'syntax' | 'group',
): void {
  at.field('kind').present(kind, pathSegment);
  at.field('name').present(name, pathSegment);
  if (!at.release.has.autoscalerTargetGroups) return;
  if (strictness !== 'none' && isMalformed(apiVersion))
    at.field('apiVersion').invalid(apiVersion, `unexpected GroupVersion string: ${apiVersion}`);
  else if (strictness === 'group' && apiVersion.indexOf('/') < 1)
    at.field('apiVersion').invalid(apiVersion, 'apiVersion must specify API group');
}

function validateTarget(target: MetricTarget, at: Check): void {
  const { type, averageUtilization } = target;
  at.field('type').present(type, undefined, 'must specify a metric target type');
  if (!['Utilization', 'Value', 'AverageValue'].includes(type))
    at.field('type').invalid(type, 'must be either Utilization, Value, or AverageValue');
  for (const field of ['value', 'averageValue'] as const)
    if (target[field] && nanosOf(target[field]) <= 0n) at.field(field).invalid(target[field], 'must be positive');
  if (averageUtilization !== undefined && averageUtilization < 1)
    at.field('averageUtilization').invalid(averageUtilization, 'must be greater than 0');
}

function validateResourceSource({ name, container, target }: SourceBody, at: Check): void {
  const named = at.field('name').present(name, undefined, 'must specify a resource name');
  if (container !== undefined) {
    if (named) containerResourceName(name, at.field('name'));
    at.field('container').present(container, dnsLabel, 'must specify a container');
  }
  validateTarget(target, at.field('target'));
  const raw = target.averageValue !== undefined;
  const utilization = target.averageUtilization !== undefined;
  if (!raw && !utilization)
    at.field('target.averageUtilization').required('must set either a target raw value or a target utilization');
  if (raw && utilization)
    at.field('target.averageValue').forbidden('may not set both a target raw value and a target utilization');
}

function validateSource(source: Source, body: SourceBody, at: Check): void {
  const { describedObject, metric, target } = body;
  if (!metric) {
    validateResourceSource(body, at);
    return;
  }
  if (describedObject) validateReference(describedObject, at.field('describedObject'), 'syntax');
  at.field('metric.name').present(metric.name, pathSegment, 'must specify a metric name');
  validateTarget(target, at.field('target'));
  const { value, averageValue } = target;
  const average = at.field('target.averageValue');
  if (source === 'pods') average.present(averageValue, undefined, 'must specify a positive target averageValue');
  else if (source === 'object')
    average.present(value ?? averageValue, undefined, 'must set either a target value or averageValue');
  else if (!value && !averageValue) average.required('must set either a target value for metric or a per-pod target');
  else if (value && averageValue)
    at.field('target.value').forbidden('may not set both a target value for metric and a per-pod target');
}

function validateMetric(metric: MetricSpec, at: Check): void {
  at.field('type').present(metric.type, undefined, 'must specify a metric source type');
  const expected = sourceOfType(metric.type);
  const unsupported = (): void => at.field('type').notSupported(metric.type, SOURCES.map(typeOfSource).sort());
  if (!expected) unsupported();
  const present = SOURCES.filter((source) => metric[source]);
  for (const source of present.slice(0, 1)) validateSource(source, metric[source] as SourceBody, at.field(source));
  if (!expected) unsupported();
  else if (!metric[expected]) at.field(expected).required('must populate information for the given metric source');
  for (const source of present)
    if (present.length > 1 && source !== expected)
      at.field(source).forbidden('must populate the given metric source only');
}

function validateRules(
  { stabilizationWindowSeconds: window = 0, selectPolicy, policies, tolerance }: HPAScalingRules,
  at: Check,
): void {
  if (window < 0) at.field('stabilizationWindowSeconds').invalid(window, 'must be greater than or equal to zero');
  if (window > 3600) at.field('stabilizationWindowSeconds').invalid(window, 'must be less than or equal to 3600');
  if (selectPolicy !== undefined) at.field('selectPolicy').oneOf(selectPolicy, ['Disabled', 'Max', 'Min']);
  if (!policies) at.field('policies').required('must specify at least one Policy');
  at.field('policies').each(policies, ({ type, value, periodSeconds }, item) => {
    item.field('type').oneOf(type, ['Percent', 'Pods']);
    if (value <= 0) item.field('value').invalid(value, 'must be greater than zero');
    if (periodSeconds <= 0) item.field('periodSeconds').invalid(periodSeconds, 'must be greater than zero');
    if (periodSeconds > 1800) item.field('periodSeconds').invalid(periodSeconds, 'must be less than or equal to 1800');
  });
  if (nanosOf(tolerance) < 0n) at.field('tolerance').invalid(tolerance, 'must be greater than or equal to 0');
}

export function validateSpec(spec: HorizontalPodAutoscalerSpec, at: Check, old?: HorizontalPodAutoscalerSpec): void {
  const { minReplicas = 1, maxReplicas, scaleTargetRef: target, metrics, behavior } = spec;
  const least = at.release.gates.HPAScaleToZero || old?.minReplicas === 0 ? 0 : 1;
  if (minReplicas < least) at.field('minReplicas').invalid(minReplicas, `must be greater than or equal to ${least}`);
  if (maxReplicas < 1) at.field('maxReplicas').invalid(maxReplicas, 'must be greater than 0');
  if (maxReplicas < minReplicas)
    at.field('maxReplicas').invalid(maxReplicas, 'must be greater than or equal to `minReplicas`');
  const unchanged =
    old && old.scaleTargetRef.apiVersion === target.apiVersion && old.scaleTargetRef.kind === target.kind;
  validateReference(
    target,
    at.field('scaleTargetRef'),
    unchanged ? 'none' : target.kind === 'ReplicationController' ? 'syntax' : 'group',
  );
  at.field('metrics').each(metrics, validateMetric);
  if (minReplicas === 0 && !metrics?.some(({ type }) => type === 'Object' || type === 'External'))
    at.field('metrics').forbidden(
      'must specify at least one Object or External metric to support scaling to zero replicas',
    );
  for (const direction of ['scaleUp', 'scaleDown'] as const)
    if (behavior?.[direction]) validateRules(behavior[direction], at.field(`behavior.${direction}`));
}
