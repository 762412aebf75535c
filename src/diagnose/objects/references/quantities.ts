// Quantities that are valid, and cannot be what was meant.
import type { PersistentVolumeClaimSpec } from '../../../api/generated/core-v1.ts';
import { nanosOf } from '../../../api/quantity.ts';
import { PROVISIONED_BY } from '../../../rules/volumes.ts';
import type { Item } from '../item.ts';
import type { Fault, Verdict } from '../verdict.ts';
import { containersAt, workloadsOf } from '../workloads.ts';
import { templateBehind } from './claims.ts';

/** Nothing runs in fewer bytes than this, and no machine has more cores. */
const ABSURD = 100_000;

type Amounts = Record<string, string | undefined> | undefined;

function faultOf(resource: string, text: string): Omit<Fault, 'kind'> | undefined {
  const amount = Number(nanosOf(text)) / 1e9;
  const digits = Number.parseFloat(text);
  if (/(^|\.)cpu$/.test(resource) && amount >= ABSURD)
    return {
      says: `has ${resource} ${text}, which is ${amount.toLocaleString('en')} cores`,
      advice: `Write ${digits}m for thousandths of a core.`,
      explains: ['Insufficient cpu'],
    };
  if (!/(memory|storage|sizeLimit)$/.test(resource) || amount <= 0 || amount >= ABSURD || /[kK]/.test(text))
    return undefined;
  const isMemory = resource.endsWith('memory');
  const explains = isMemory ? ['OOMKilled', 'memory limit'] : [];
  if (text.endsWith('m'))
    return {
      says: `has ${resource} ${text}, which is ${amount} bytes`,
      advice: `Write ${digits}Mi: the suffix m means thousandths.`,
      explains,
    };
  return {
    // A claim on a share that has no size often asks for a token amount.
    severity: isMemory ? 'warning' : 'info',
    says: `has ${resource} ${text}, which is in bytes`,
    advice: `Give it a unit, as in ${digits}${digits < 32 ? 'Gi' : 'Mi'}.`,
    explains,
  };
}

export function checkQuantities(verdict: Verdict): void {
  const { inventory } = verdict;
  /** A request that was defaulted from its limit is the same fault, so limits come first and `place` is shared. */
  function check(item: Item, place: string, lists: Record<string, Amounts>): void {
    for (const [list, amounts] of Object.entries(lists)) {
      for (const [resource, text] of Object.entries(amounts ?? {})) {
        const fault = text && faultOf(resource, text);
        const field = `${place}.${list}.${resource}`;
        if (fault) verdict.report(item, { kind: 'wrong-quantity', field, key: `${place} ${resource}`, ...fault });
      }
    }
  }
  const checkClaim = (item: Item, place: string, { resources }: PersistentVolumeClaimSpec): void =>
    check(item, `${place}.resources`, { requests: resources.requests });

  for (const { item, spec, path, state } of workloadsOf(inventory).values()) {
    if (state === 'over') continue;
    for (const { container, at } of containersAt(spec)) {
      const { limits, requests } = container.resources;
      check(item, `${path}.${at}.resources`, { limits, requests });
    }
    check(item, `${path}.resources`, { limits: spec.resources?.limits, requests: spec.resources?.requests });
    for (const [index, { emptyDir }] of (spec.volumes ?? []).entries())
      if (emptyDir) check(item, `${path}.volumes[${index}]`, { emptyDir: { sizeLimit: emptyDir.sizeLimit } });
  }
  for (const item of inventory.staying('apps/v1', 'StatefulSet'))
    for (const [index, { spec }] of (item.object.spec.volumeClaimTemplates ?? []).entries())
      checkClaim(item, `spec.volumeClaimTemplates[${index}].spec`, spec);
  for (const item of inventory.staying('v1', 'PersistentVolumeClaim'))
    if (!templateBehind(inventory, item)) checkClaim(item, 'spec', item.object.spec);
  for (const item of inventory.staying('v1', 'PersistentVolume'))
    if (!item.object.metadata.annotations?.[PROVISIONED_BY])
      check(item, 'spec', { capacity: item.object.spec.capacity });
  for (const item of inventory.staying('v1', 'ResourceQuota')) check(item, 'spec', { hard: item.object.spec.hard });
  for (const item of inventory.staying('v1', 'LimitRange'))
    for (const [index, { max, default: limit, defaultRequest }] of (item.object.spec.limits ?? []).entries())
      check(item, `spec.limits[${index}]`, { max, default: limit, defaultRequest });
}
