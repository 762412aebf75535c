import type { Pod, ResourceQuota } from '../api/generated/core-v1.ts';
import type { KubeObject } from '../api/object.ts';
import { hasReason } from '../api/status.ts';
import { type AdmissionRequest, type AdmissionStep, type AdmissionTarget, refuse } from '../registry/admission.ts';
import { charge } from '../rules/quota/charge.ts';
import { meterFor } from '../rules/quota/meters.ts';
import { hasNone, inNamespace } from './in-namespace.ts';

/** The updates that can take more than the object had, by resource and subresource. */
const GROWING = ['pods/', 'pods/resize', 'services/', 'persistentvolumeclaims/', 'persistentvolumeclaims/status'];

function handles({
  operation,
  resource: { group, plural, namespaced, computed, collection },
  subresource,
}: AdmissionTarget): boolean {
  if (operation === 'UPDATE') return group === '' && GROWING.includes(`${plural}/${subresource}`);
  return operation === 'CREATE' && namespaced && !subresource && !computed && collection !== 'events';
}

/** Only a new deadline can move a pod to another quota. */
function leavesPodInPlace({ resource, subresource, object, oldObject }: AdmissionRequest): boolean {
  if (!oldObject || subresource || resource.plural !== 'pods') return false;
  return (
    ((object as Pod).spec.activeDeadlineSeconds === undefined) ===
    ((oldObject as Pod).spec.activeDeadlineSeconds === undefined)
  );
}

const quotasOf = (request: AdmissionRequest): Promise<ResourceQuota[]> => inNamespace(request, 'resourcequotas');

/** Writes the new usage into each quota's status, by compare and swap, before the object is stored. */
async function chargeAll(request: AdmissionRequest): Promise<void> {
  const { client, now, dryRun } = request.context;
  const write = {
    meter: meterFor(request.resource),
    object: request.object as KubeObject,
    old: request.oldObject,
    now,
  };
  const charged = new Set<string | undefined>();
  for (;;) {
    const pending = (await quotasOf(request)).filter(({ metadata }) => !charged.has(metadata.uid));
    const charges = pending.map((quota) => ({ quota, ...charge(quota, write) }));
    const refusal = charges.find((each) => each.unusable)?.unusable ?? charges.find((each) => each.exceeded)?.exceeded;
    if (refusal) throw refuse(request, refusal);
    try {
      for (const { quota, used } of dryRun ? [] : charges) {
        if (used)
          await client
            .resource('v1', 'ResourceQuota')
            .update({ ...quota, status: { ...quota.status, used } }, { subresource: 'status' });
        charged.add(quota.metadata.uid);
      }
      return;
    } catch (error) {
      if (!hasReason(error, 'Conflict', 'NotFound')) throw error;
    }
  }
}

/** Refuses what would exceed a quota. The writes of one namespace take turns, so that a burst does not fight over it. */
export function resourceQuota(): AdmissionStep {
  const lastInLine = new Map<string, Promise<unknown>>();
  return {
    name: 'ResourceQuota',
    handles,
    async validate(request) {
      if (hasNone(request, 'resourcequotas') || leavesPodInPlace(request) || !(await quotasOf(request)).length) return;
      const { namespace } = request.context;
      const run = (): Promise<void> => chargeAll(request);
      const turn = lastInLine.get(namespace)?.then(run, run) ?? run();
      lastInLine.set(namespace, turn);
      try {
        await turn;
      } finally {
        if (lastInLine.get(namespace) === turn) lastInLine.delete(namespace);
      }
    },
  };
}
