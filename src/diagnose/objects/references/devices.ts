// From pods to their ResourceClaims and templates, and from those to DeviceClasses.
import type { Pod } from '../../../api/generated/core-v1.ts';
import type {
  DeviceClass,
  ExactDeviceRequest,
  ResourceClaim,
  ResourceClaimTemplate,
} from '../../../api/generated/resource-v1.ts';
import { claimNameOf, RESOURCE_API } from '../../../rules/resource-claims.ts';
import type { Finding } from '../../finding.ts';
import type { Inventory } from '../inventory.ts';
import type { Item } from '../item.ts';
import type { Verdict } from '../verdict.ts';
import { follow, type Reference, reportMissing } from './missing.ts';
import { closest, MAX_COMPARED } from './near-miss.ts';

const CEL_FAILURE = /(claim|class) (?:[-\w.]+\/)?([-\w.]+): selector #(\d+): CEL runtime error: ([^\n]*)/;

type Request = Pick<ExactDeviceRequest, 'deviceClassName' | 'selectors'> & { at: string };

/** Of a claim or a template, with each alternative of a request. The first versions of the API had no `exactly`. */
function requestsOf({ object }: Item): Request[] {
  const isTemplate = object.kind === 'ResourceClaimTemplate';
  const spec = isTemplate ? (object as ResourceClaimTemplate).spec?.spec : (object as ResourceClaim).spec;
  return (spec?.devices?.requests ?? []).flatMap((request, index): Request | Request[] => {
    const at = `${isTemplate ? 'spec.' : ''}spec.devices.requests[${index}]`;
    if (request.exactly) return { ...request.exactly, at: `${at}.exactly` };
    const alternatives = request.firstAvailable?.map((each, rank) => ({
      ...each,
      at: `${at}.firstAvailable[${rank}]`,
    }));
    return alternatives ?? { deviceClassName: '', ...request, at };
  });
}

const classOf = ({ deviceClassName: name, at }: Request): Reference => ({
  apiVersion: RESOURCE_API,
  kind: 'DeviceClass',
  name,
  field: `${at}.deviceClassName`,
});

/** A claim that was made from a template has the template's faults, and one that has its devices needs no class. */
export function checkDeviceClasses(verdict: Verdict): void {
  const { inventory } = verdict;
  for (const item of inventory.items) {
    const { apiVersion, kind, metadata, status } = item.object as Item<ResourceClaim>['object'];
    if (!apiVersion.startsWith('resource.k8s.io/') || !/^ResourceClaim(Template)?$/.test(kind)) continue;
    const isMade = metadata.ownerReferences?.some((owner) => owner.kind === 'Pod');
    if (isMade || status?.allocation || inventory.isLeaving(item)) continue;
    for (const request of requestsOf(item)) follow(verdict, item, classOf(request));
  }
}

/** Each of the pod's claims by name, with the object that the user wrote for it. */
function sourcesOf(inventory: Inventory, { object }: Item<Pod>): { name?: string | null; source: Item }[] {
  const find = (kind: string, name?: string | null): Item | undefined =>
    inventory.find({ apiVersion: RESOURCE_API, kind, namespace: object.metadata.namespace, name: name ?? undefined });
  return (object.spec.resourceClaims ?? []).flatMap((entry) => {
    const name = claimNameOf(object, entry);
    const source = find('ResourceClaimTemplate', entry.resourceClaimTemplateName) ?? find('ResourceClaim', name);
    return source ? { name, source } : [];
  });
}

function attributeNames(inventory: Inventory): string[] {
  const slices = inventory.all(RESOURCE_API, 'ResourceSlice').slice(0, MAX_COMPARED);
  const names = slices.flatMap(({ object }) =>
    (object.spec.devices ?? []).flatMap(({ attributes, capacity }) => Object.keys({ ...attributes, ...capacity })),
  );
  return [...new Set(names.map((name) => name.replace(/.*\//, '')))];
}

function reportSelector(verdict: Verdict, pod: Item<Pod>, message: string): Finding | undefined {
  const { inventory } = verdict;
  const [, type, name, index, error = ''] = CEL_FAILURE.exec(message) ?? [];
  const item: Item | undefined =
    type === 'class'
      ? inventory.find({ apiVersion: RESOURCE_API, kind: 'DeviceClass', name })
      : (type && sourcesOf(inventory, pod).find((each) => each.name === name)?.source) || undefined;
  if (!item) return undefined;
  const key = /no such key: ([-\w./]*\w)/.exec(error)?.[1];
  const lists = type === 'class' ? [{ ...(item.object as DeviceClass).spec, at: 'spec' }] : requestsOf(item);
  // The scheduler does not say of which request the selector is.
  const failing = lists.find(({ selectors }) => selectors?.[Number(index)]?.cel?.expression.includes(key ?? ''));
  const meant = key && closest(key, attributeNames(inventory));
  return verdict.report(item, {
    kind: 'unusable-reference',
    field: failing && `${failing.at}.selectors[${index}].cel.expression`,
    says: `has a selector that fails on a device: ${error}`,
    advice: `${meant ? `Did you mean ${meant}? ` : ''}Correct the expression. kubectl get resourceslices -o yaml shows what devices have, and has() tests for what only some have.`,
    message,
  });
}

/** The fault in a claim, a template or a class that the scheduler's `message` about the pod comes from. */
export function deviceFaultOf(verdict: Verdict, pod: Item<Pod>, message: string): Finding | undefined {
  const missing = /device class ([-\w.]+) does not exist/.exec(message)?.[1];
  for (const { source } of missing ? sourcesOf(verdict.inventory, pod) : []) {
    const request = requestsOf(source).find(({ deviceClassName }) => deviceClassName === missing);
    if (request) return reportMissing(verdict, source, classOf(request));
  }
  return reportSelector(verdict, pod, message);
}
