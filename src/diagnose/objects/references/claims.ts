// Claims that are not bound, and volumes that have failed.
import type { StatefulSet } from '../../../api/generated/apps-v1.ts';
import type { PersistentVolumeClaim } from '../../../api/generated/core-v1.ts';
import { groupBy } from '../../../base/group-by.ts';
import { perObject } from '../../../base/lazy.ts';
import { mismatch } from '../../../rules/volume-match.ts';
import { SELECTED_NODE, storageClassOf, waitsForConsumer } from '../../../rules/volumes.ts';
import type { Finding } from '../../finding.ts';
import type { Inventory } from '../inventory.ts';
import { createdAt, type Item, MINUTE } from '../item.ts';
import type { Fault, Verdict } from '../verdict.ts';
import { follow, reportMissing } from './missing.ts';

type Claim = Item<PersistentVolumeClaim>;

const STORAGE = 'storage.k8s.io/v1';
const PROVISIONING_MS = 2 * MINUTE;

const templatesOf = perObject((inventory: Inventory) => {
  const templates = new Map<string, { set: Item<StatefulSet>; at: string }>();
  for (const set of inventory.all('apps/v1', 'StatefulSet')) {
    const { metadata, spec } = set.object;
    for (const [index, each] of (spec.volumeClaimTemplates ?? []).entries()) {
      const at = `spec.volumeClaimTemplates[${index}].spec`;
      templates.set(`${metadata.namespace}/${each.metadata.name}-${metadata.name}`, { set, at });
    }
  }
  return templates;
});

/** The StatefulSet that made a claim, which no owner reference tells. */
export const templateBehind = (inventory: Inventory, { object: { metadata } }: Claim) =>
  templatesOf(inventory).get(`${metadata.namespace}/${/^(.*)-\d+$/.exec(metadata.name ?? '')?.[1]}`);

const volumesByClass = perObject((inventory: Inventory) =>
  groupBy(inventory.all('v1', 'PersistentVolume'), ({ object }) => storageClassOf(object) ?? ''),
);

/** `holder` is the object that a fix belongs in, and `at` the claim's spec within it. */
function checkPending(verdict: Verdict, claim: Claim, holder: Item, at: string): Finding | undefined {
  const { inventory } = verdict;
  const { metadata, spec } = claim.object;
  const since = createdAt(claim);
  const event = inventory.events.latest(claim, /^(ProvisioningFailed|FailedBinding)$/);
  const unbound = (field: string, why: string, advice: string, more?: Partial<Fault>): Finding =>
    verdict.report(holder, {
      kind: 'claim-unbound',
      field: `${at}.${field}`,
      says: `${holder === claim ? 'is' : 'has a claim that is'} not bound: ${why}`,
      advice,
      since,
      message: event?.message,
      source: event?.item,
      ...more,
    });

  if (spec.volumeName) {
    const target = { apiVersion: 'v1', kind: 'PersistentVolume', name: spec.volumeName } as const;
    const { object: volume, isPrinted } = inventory.find(target) ?? {};
    if (isPrinted) return undefined;
    if (!volume) return follow(verdict, holder, { ...target, field: `${at}.volumeName` });
    const { claimRef } = volume.spec;
    const isTaken = claimRef && (claimRef.name !== metadata.name || (claimRef.uid ?? metadata.uid) !== metadata.uid);
    const why = isTaken ? 'it belongs to another claim' : mismatch(volume, claim.object);
    const advice = 'Make the claim and the volume agree, or name another volume.';
    return why ? unbound('volumeName', `it cannot have ${spec.volumeName}, as ${why}`, advice) : undefined;
  }
  const name = storageClassOf(claim.object) ?? '';
  const target = { apiVersion: STORAGE, kind: 'StorageClass', name, field: `${at}.storageClassName` } as const;
  const storageClass = inventory.find(target)?.object;
  if (waitsForConsumer(storageClass) && !metadata.annotations?.[SELECTED_NODE]) return undefined;
  // Volumes that are made by hand can have a class that is only a name.
  const hasVolumes = volumesByClass(inventory).has(name);
  if (!hasVolumes && (inventory.lacks(claim, target) || event?.message.includes(`"${name}" not found`)))
    return reportMissing(verdict, holder, target);
  const { kind, apiGroup, name: source } = spec.dataSource ?? {};
  const original = { apiVersion: 'v1', kind: 'PersistentVolumeClaim', namespace: metadata.namespace, name: source };
  if (kind === original.kind && !apiGroup && inventory.lacks(claim, original))
    return reportMissing(verdict, holder, { ...original, field: `${at}.dataSource.name` });

  const provisioner = storageClass?.provisioner;
  if (provisioner ? provisioner === 'kubernetes.io/no-provisioner' : !name || hasVolumes) {
    if (!event && !inventory.isWhole(claim, { apiVersion: 'v1', kind: 'PersistentVolume' })) return undefined;
    const why = `no free volume ${name ? `of the class ${name} fits it` : 'fits it, and it has no class'}`;
    const advice = 'Create a PersistentVolume of that size and access mode, or name a class that provisions them.';
    // Without a binder, as in a test against an API server alone, nothing is ever bound.
    const fits = volumesByClass(inventory)
      .get(name)
      ?.some(({ object }) => !object.spec.claimRef && !spec.selector && !mismatch(object, claim.object));
    return fits ? undefined : unbound('storageClassName', why, advice);
  }
  const advice = `Check that ${provisioner ?? 'its provisioner'} is installed and running, or name another class.`;
  if (event) return unbound('storageClassName', event.message, advice);
  const lasted = inventory.times.lasted(claim, since, PROVISIONING_MS);
  if (!provisioner || (lasted === 'no' && !inventory.isSimulated())) return undefined;
  const severity = lasted === 'yes' ? 'warning' : 'info';
  return unbound('storageClassName', `${provisioner} has made no volume for it`, advice, { severity });
}

/** Returns the finding for each claim that has one. */
export function checkClaims(verdict: Verdict): Map<Item, Finding> {
  const { inventory } = verdict;
  const findings = new Map<Item, Finding>();
  for (const claim of inventory.staying('v1', 'PersistentVolumeClaim')) {
    const { set = claim, at = 'spec' } = templateBehind(inventory, claim) ?? {};
    const { phase } = claim.object.status;
    const finding = phase === 'Pending' ? checkPending(verdict, claim, set, at) : undefined;
    if (finding && set !== claim) verdict.absorb(finding, claim, { kind: finding.kind, says: 'is Pending' });
    if (finding) findings.set(claim, finding);
    if (phase !== 'Lost') continue;
    const says = `has lost its volume ${claim.object.spec.volumeName}`;
    const advice = 'Restore the PersistentVolume, or delete the claim and make a new one.';
    findings.set(claim, verdict.report(claim, { kind: 'claim-unbound', field: 'spec.volumeName', says, advice }));
  }
  for (const volume of inventory.all('v1', 'PersistentVolume')) {
    const { phase, message } = volume.object.status;
    if (phase !== 'Failed') continue;
    verdict.report(volume, {
      kind: 'status-failed',
      field: 'spec.persistentVolumeReclaimPolicy',
      says: `could not be reclaimed: ${message ?? 'no reason is given'}`,
      message,
      advice: 'Clean up its storage by hand and delete it, or use the policy Retain.',
    });
  }
  return findings;
}
