// What an object of each kind takes from a ResourceQuota.
import type {
  PersistentVolumeClaim,
  Pod,
  ResourceQuota,
  ScopedResourceSelectorRequirement,
  Service,
} from '../../api/generated/core-v1.ts';
import type { DeviceRequest, ExactDeviceRequest, ResourceClaim } from '../../api/generated/resource-v1.ts';
import { type GroupResource, type KubeObject, qualify } from '../../api/object.ts';
import { compareQuantities, formatQuantity, parseQuantity, wholeValue } from '../../api/quantity.ts';
import { own } from '../../base/json.ts';
import { addUsage, type Usage } from './amounts.ts';
import { classInScope, isPodQuotaName, podInScope, podUsage, unstatedResources } from './pod-usage.ts';

interface Rules<T> {
  /** Whether objects of this kind count against the name. */
  measures(name: string): boolean;
  usage(object: T, now: number): Usage;
  inScope?(object: T, requirement: ScopedResourceSelectorRequirement): boolean;
  /** What the object must state before it can be held to a quota on these names. */
  unstated?(object: T, limited: readonly string[]): string[];
}

export type Meter = Rules<KubeObject>;

const BY_STORAGE_CLASS = '.storageclass.storage.k8s.io/';
const BY_DEVICE_CLASS = '.deviceclass.resource.k8s.io/devices';
const MAX_DEVICES = 32;

const services: Rules<Service> = {
  measures: (name) => ['services', 'services.nodeports', 'services.loadbalancers'].includes(name),
  usage({ spec: { type, ports = [], allocateLoadBalancerNodePorts } }) {
    const balanced = type === 'LoadBalancer';
    const opened = ports.filter(
      ({ nodePort }) => type === 'NodePort' || (balanced && (nodePort || allocateLoadBalancerNodePorts !== false)),
    );
    return {
      services: '1',
      'services.nodeports': String(opened.length),
      'services.loadbalancers': balanced ? '1' : '0',
    };
  },
};

const volumeClaims: Rules<PersistentVolumeClaim> = {
  measures: (name) =>
    /(?:^|\.storageclass\.storage\.k8s\.io\/)(?:persistentvolumeclaims|requests\.storage)$/.test(name),
  usage({ metadata, spec, status }) {
    const wanted = spec.resources.requests?.storage ?? '0';
    const held = status.allocatedResources?.storage;
    const size = held && compareQuantities(held, wanted) > 0 ? held : wanted;
    const storage = formatQuantity({ ...parseQuantity(size), nanos: BigInt(wholeValue(size)) * 1_000_000_000n });
    const storageClass = metadata.annotations?.['volume.beta.kubernetes.io/storage-class'] ?? spec.storageClassName;
    const prefixes = storageClass ? ['', `${storageClass}${BY_STORAGE_CLASS}`] : [''];
    return Object.fromEntries(
      prefixes.flatMap((prefix) => [
        [`${prefix}persistentvolumeclaims`, '1'],
        [`${prefix}requests.storage`, storage],
      ]),
    );
  },
  inScope({ spec, status }, requirement) {
    const names = [
      spec.volumeAttributesClassName,
      status.currentVolumeAttributesClassName,
      status.modifyVolumeStatus?.targetVolumeAttributesClassName,
    ].filter(Boolean);
    return (
      requirement.scopeName === 'VolumeAttributesClass' &&
      (names.length ? names : ['']).some((name) => classInScope(name, requirement))
    );
  },
};

/** Of a request's alternatives, the largest for each class counts. */
function mostDevices(alternatives: readonly ExactDeviceRequest[]): Usage {
  const most: Usage = {};
  for (const { deviceClassName, allocationMode, count = 0 } of alternatives) {
    const name = `${deviceClassName}${BY_DEVICE_CLASS}`;
    most[name] = String(Math.max(Number(most[name] ?? 0), allocationMode === 'All' ? MAX_DEVICES : Number(count)));
  }
  return most;
}

/** Version v1beta1 has `exactly` inline. */
function alternativesOf(request: DeviceRequest & Partial<ExactDeviceRequest>): readonly ExactDeviceRequest[] {
  const { deviceClassName, exactly, firstAvailable = [] } = request;
  return deviceClassName ? [{ ...request, deviceClassName }] : exactly ? [exactly] : firstAvailable;
}

const deviceClaims: Rules<ResourceClaim> = {
  measures: (name) => name.endsWith(BY_DEVICE_CLASS),
  usage: ({ spec }) =>
    (spec.devices.requests ?? []).reduce((total, request) => addUsage(total, mostDevices(alternativesOf(request))), {}),
};

const pods: Rules<Pod> = {
  measures: isPodQuotaName,
  usage: podUsage,
  inScope: podInScope,
  unstated: unstatedResources,
};

const countedAs = (alias: string): Meter => ({ measures: (name) => name === alias, usage: () => ({ [alias]: '1' }) });

const SPECIAL: Record<string, Meter> = {
  pods,
  services,
  persistentvolumeclaims: volumeClaims,
  'resourceclaims.resource.k8s.io': deviceClaims,
};
const ALIASED = ['configmaps', 'resourcequotas', 'replicationcontrollers', 'secrets'];

/** Every kind is counted, as `count/RESOURCE.GROUP`, and some are measured in other ways too. */
export function meterFor({ group, plural }: GroupResource): Meter {
  const resource = qualify(plural, group);
  const count = `count/${resource}`;
  const rules = ALIASED.includes(resource) ? countedAs(resource) : own(SPECIAL, resource);
  return {
    ...rules,
    measures: (name) => name === count || (rules?.measures(name) ?? false),
    usage: (object, now) => ({ [count]: '1', ...rules?.usage(object, now) }),
  };
}

/** A quota with scopes covers only the kinds that can be in one. */
export function covers(
  { spec: { scopes = [], scopeSelector } }: ResourceQuota,
  meter: Meter,
  object: KubeObject,
): boolean {
  const requirements = [
    ...scopes.map((scopeName) => ({ scopeName, operator: 'Exists' })),
    ...(scopeSelector?.matchExpressions ?? []),
  ];
  return requirements.every((requirement) => meter.inScope?.(object, requirement));
}
