import type { Container, ContainerStatus, Pod, PodStatus } from '../../api/generated/core-v1.ts';
import { goValue } from '../../api/go-value.ts';
import { parseIp } from '../../api/ip.ts';
import type { Check } from '../../api/validation/check.ts';
import { dnsSubdomain, qualifiedName } from '../../api/validation/formats.ts';
import { ipWarnings, validateLegacyIp } from '../../api/validation/ip.ts';
import { validateMetadataUpdate } from '../../api/validation/metadata.ts';
import { groupBy } from '../../base/group-by.ts';
import type { StoredSubresource } from '../../registry/resource.ts';
import { restartsAfter } from '../../rules/restart-policy.ts';
import { validateExtendedClaim, validateResourceHealth } from './device-status.ts';
import { validateId } from './security-context.ts';
import { validateAnnotationUpdate } from './update.ts';

type MayRestart = (name: string, exitCode: number) => boolean;

function validateRestarts(
  statuses: ContainerStatus[] = [],
  old: ContainerStatus[] = [],
  list: Check,
  may: MayRestart,
): void {
  list.each(old, ({ name, state: { terminated } }, at) => {
    if (!terminated || may(name, terminated.exitCode)) return;
    for (const status of statuses) {
      if (status.name === name && !status.state.terminated) {
        at.field('state').forbidden('may not be transitioned to non-terminated state');
      }
    }
  });
}

function validateClaimStatuses({ spec, status }: Pod, list: Check): void {
  const names = new Set<string>();
  const declared = new Set(spec.resourceClaims?.map(({ name }) => name));
  list.each(status.resourceClaimStatuses, ({ name, resourceClaimName }, at) => {
    if (!declared.has(name)) {
      at.field('name').invalid(name, 'must match the name of an entry in `spec.resourceClaims`');
    }
    at.field('name').unique(name, names);
    if (resourceClaimName !== undefined) at.field('name').format(resourceClaimName, dnsSubdomain);
  });
}

function validateAddresses(status: PodStatus, field: 'podIPs' | 'hostIPs', parent: Check): void {
  const addresses = status[field] ?? [];
  const list = parent.field(field);

  const first = addresses[0]?.ip;
  if (field === 'hostIPs' && first !== undefined && first !== (status.hostIP ?? '')) {
    list.item(0).field('ip').invalid(first, 'must be equal to `hostIP`');
  }
  list.each(addresses, ({ ip }, at) => validateLegacyIp(ip, at));
  if (addresses.length < 2) return;
  if (!list.release.has.repeatedAddressesOnlyByFamily) {
    const seen = new Set<string>();
    list.each(addresses, ({ ip }, at) => at.unique(ip, seen));
  }
  const malformed = addresses.findIndex(({ ip }) => !parseIp(ip));
  if (malformed >= 0) {
    const cause = `invalid IP[${malformed}]: ${addresses[malformed]?.ip}`;
    list.report('InternalError', 'Internal error', `failed to check for dual stack with error:${cause}`);
  }
  if (malformed >= 0 || addresses.length > 2 || new Set(addresses.map(({ ip }) => parseIp(ip)?.family)).size < 2) {
    list.invalid(goValue('core.v1.PodIP', addresses), 'may specify no more than one IP for each IP family');
  }
}

function validateUsers({ spec, status }: Pod, parent: Check): void {
  for (const list of ['containerStatuses', 'initContainerStatuses', 'ephemeralContainerStatuses'] as const) {
    parent.field(list).each(status[list], ({ user }, container) => {
      if (!user?.linux) return;
      const at = container.field(parent.release.has.containerUserPath ? 'user.linux' : 'linux');
      if (spec.os?.name === 'windows') return at.forbidden('cannot be set for a windows pod');
      validateId(user.linux.uid, at.field('uid'));
      validateId(user.linux.gid, at.field('gid'));
      at.field('supplementalGroups').each(user.linux.supplementalGroups, validateId);
    });
  }
}

function validateStatusUpdate(pod: Pod, old: Pod, root: Check): void {
  const { status } = pod;
  const { spec } = old;
  const at = root.field('status');
  validateMetadataUpdate(pod.metadata, old.metadata, root);
  validateAnnotationUpdate(pod, old, root);
  at.field('conditions').each(status.conditions, ({ type, observedGeneration = 0 }, condition) => {
    if (observedGeneration < 0)
      condition.field('observedGeneration').invalid(observedGeneration, 'must be a non-negative integer');
    condition.field('Type').format(type, qualifiedName);
  });
  const { nominatedNodeName, observedGeneration = 0 } = status;
  if (nominatedNodeName && nominatedNodeName !== old.status.nominatedNodeName) {
    at.field('nominatedNodeName').format(nominatedNodeName, dnsSubdomain);
    if (spec.nodeName && at.release.gates.ClearingNominatedNodeNameAfterBinding)
      at.field('nominatedNodeName').forbidden('may not be set on pods that are already bound to a node');
  }
  if (observedGeneration < 0)
    at.field('observedGeneration').invalid(observedGeneration, 'must be a non-negative integer');
  at.field('qosClass').immutable(status.qosClass ?? '', old.status.qosClass ?? '');
  const byPolicy =
    (containers: Container[] | null | undefined): MayRestart =>
    (name, exitCode) => {
      const container = containers?.find((each) => each.name === name);
      return container || !at.release.gates.ContainerRestartRules ? restartsAfter(exitCode, container, spec) : false;
    };
  const rules = [
    ['containerStatuses', byPolicy(spec.containers)],
    ['initContainerStatuses', byPolicy(spec.initContainers)],
    ['ephemeralContainerStatuses', () => false],
  ] satisfies [string, MayRestart][];
  for (const [list, may] of rules) {
    const key = list as 'containerStatuses';
    validateRestarts(status[key], old.status[key], at.field(list), may);
  }
  if (status.resourceClaimStatuses) validateClaimStatuses(pod, at.field('resourceClaimStatuses'));
  validateExtendedClaim(pod, at);
  validateAddresses(status, 'podIPs', at);
  validateAddresses(status, 'hostIPs', at);
  validateUsers(pod, at);
  validateResourceHealth(pod, at);
}

export const podStatus: StoredSubresource<Pod> = {
  type: 'stored',
  resetFields: [['spec'], ['metadata', 'deletionTimestamp'], ['metadata', 'ownerReferences']],
  keepsDisabledFields: ({ has }) => !has.podStatusGates,
  prepareUpdate(draft, old) {
    const { metadata, status } = draft;
    draft.spec = old.spec;
    metadata.deletionTimestamp = undefined;
    metadata.ownerReferences = old.metadata.ownerReferences;
    // Clients that do not know these fields must not clear them.
    status.qosClass ||= old.status.qosClass;
    status.observedGeneration ||= old.status.observedGeneration;
    const before = groupBy(old.status.conditions?.toReversed(), ({ type }) => type);
    for (const condition of status.conditions ?? []) {
      const generation = before.get(condition.type)?.pop()?.observedGeneration;
      if (generation) condition.observedGeneration ||= generation;
    }
  },
  validateUpdate: validateStatusUpdate,
  *warnings({ status }, _, { has }) {
    if (!has.ipWarnings) return;
    for (const field of ['podIPs', 'hostIPs'] as const) {
      for (const [index, { ip }] of (status[field] ?? []).entries())
        yield* ipWarnings(`status.${field}[${index}].ip`, ip);
    }
  },
};
