// A Service's IP families: the rules for them, and how those left out are chosen.

import type { Service, ServiceSpec } from '../../api/generated/core-v1.ts';
import { parseIp } from '../../api/ip.ts';
import type { Release } from '../../api/release.ts';
import { Check } from '../../api/validation/check.ts';
import { validateLegacyIp } from '../../api/validation/ip.ts';
import { deepEqual } from '../../base/json.ts';
import { requireValid } from './refusal.ts';
import { hasClusterIp, isHeadless } from './traits.ts';

const FAMILIES = ['IPv4', 'IPv6'];
const LISTS = [
  ['clusterIPs', 'cluster IP', 'cluster IPs'],
  ['ipFamilies', 'IP family', 'IP families'],
] as const;

export const familyOf = (address: string): string => `IPv${parseIp(address)?.family}`;

export function validateAddressing(spec: ServiceSpec, at: Check): void {
  if (!hasClusterIp(spec)) return;
  const { clusterIP, clusterIPs = [], ipFamilies = [], ipFamilyPolicy } = spec;
  const list = at.field('clusterIPs');
  if (!clusterIP) {
    if (clusterIPs.length) list.invalid(clusterIPs, 'must be empty when `clusterIP` is not specified');
  } else if (!clusterIPs.length) list.required();
  else if (clusterIPs[0] !== clusterIP) list.invalid(clusterIPs, 'first value must match `clusterIP`');

  const seen = new Set<string>();
  at.field('ipFamilies').each(ipFamilies, (family, item) => {
    item.oneOf(family, FAMILIES);
    item.unique(family, seen);
  });
  if (ipFamilyPolicy !== undefined)
    at.field('ipFamilyPolicy').oneOf(ipFamilyPolicy, ['PreferDualStack', 'RequireDualStack', 'SingleStack']);

  const before = at.causes.length;
  list.each(clusterIPs, (address, item, index) => {
    if (index > 0 || address !== 'None') validateLegacyIp(address, item);
    else if (clusterIPs.length > 1) list.invalid(clusterIPs, "'None' must be the first and only value");
  });
  const readable = at.causes.length === before;
  if (clusterIPs.length > 2) list.invalid(clusterIPs, 'may only hold up to 2 values');
  if (!readable || isHeadless(spec)) return;
  if (clusterIPs.length > 1 && new Set(clusterIPs.map(familyOf)).size < 2)
    list.invalid(clusterIPs, 'may specify no more than one IP for each IP family');
  list.each(clusterIPs, (address, item, index) => {
    const family = ipFamilies[index] ?? '';
    if (FAMILIES.includes(family) && family !== familyOf(address))
      item.invalid(address, `expected an ${family} value as indicated by \`ipFamilies[${index}]\``);
  });
}

/** Only a change of policy releases the second address, and then the lists need not be shortened by hand. */
function applyPolicy(spec: ServiceSpec, old: ServiceSpec | undefined, at: Check): void {
  const policy = spec.ipFamilyPolicy;
  for (const [field, one, many] of LISTS) {
    if (policy === 'SingleStack') {
      if (deepEqual(spec[field], old?.[field])) spec[field] = spec[field]?.slice(0, 1);
      if (spec[field]?.length === 2)
        at.invalid(policy, `must be 'RequireDualStack' or 'PreferDualStack' when multiple ${many} are specified`);
    } else if ((spec[field]?.length ?? Infinity) < (old?.[field]?.length ?? 0)) {
      at.invalid(policy, `must be 'SingleStack' to release the secondary ${one}`);
    }
  }
}

/** A Service that prefers two families does not gain or lose one in an update that is about something else. */
const isSettled = (spec: ServiceSpec, old: ServiceSpec | undefined): boolean =>
  spec.ipFamilyPolicy === 'PreferDualStack' &&
  (['type', 'ipFamilyPolicy', 'clusterIPs', 'ipFamilies'] as const).every((field) =>
    deepEqual(spec[field], old?.[field]),
  );

/** Fills in `ipFamilyPolicy` and `ipFamilies`. `configured` are the cluster's families, the primary one first. */
export function chooseFamilies(
  draft: Service,
  old: ServiceSpec | undefined,
  configured: readonly string[],
  release: Release,
): void {
  const { spec } = draft;
  if (!hasClusterIp(spec) || isSettled(spec, old)) return;
  // Its endpoints are written by hand, so they can be of families that the cluster lacks.
  const manual = spec.clusterIP === 'None' && !spec.selector;
  spec.ipFamilyPolicy ??= old?.ipFamilyPolicy ?? (manual ? 'RequireDualStack' : 'SingleStack');
  requireValid(
    draft,
    (at) => validateAddressing(spec, at),
    Check.under({ release, excused: new Set(old?.clusterIPs) }),
  );

  const families: string[] = [];
  requireValid(draft, (at) => {
    applyPolicy(spec, old, at.field('ipFamilyPolicy'));
    families.push(...(spec.ipFamilies ?? []));
    at.field('clusterIPs').each(spec.clusterIPs, (address, item, index) => {
      if (address === 'None' || index < families.length) return;
      const family = familyOf(address);
      if (!configured.includes(family)) item.invalid(spec.clusterIPs, `${family} is not configured on this cluster`);
      families.push(family);
    });
  });
  const available = manual ? [...configured, ...FAMILIES] : configured;
  requireValid(draft, (at) => {
    if (spec.ipFamilyPolicy === 'RequireDualStack' && available.length < 2)
      at.field('ipFamilyPolicy').invalid('RequireDualStack', 'this cluster is not configured for dual-stack services');
    at.field('ipFamilies').each(families, (family, item) => {
      if (!available.includes(family)) item.invalid(family, 'not configured on this cluster');
    });
  });
  spec.ipFamilies = [...new Set([...families, ...available])].slice(0, spec.ipFamilyPolicy === 'SingleStack' ? 1 : 2);
}

function validateKept(values: string[], old: string[], at: Check, shown: unknown): void {
  const compared = values.length === old.length ? values : values.slice(0, Math.min(1, old.length));
  at.each(compared, (value, item, index) => {
    if (value !== old[index]) item.invalid(shown, 'may not change once set');
  });
}

/** An update may add or release a second address, and change nothing else. */
export function validateAddressingUpdate(spec: ServiceSpec, old: ServiceSpec, at: Check): void {
  if (!hasClusterIp(spec) || !hasClusterIp(old)) return;
  const lists = [
    ['clusterIPs', 'clusterIP', isHeadless(spec) && isHeadless(old)],
    ['ipFamilies', 'ipFamily', isHeadless(spec) || isHeadless(old)],
  ] as const;
  for (const [field, one, exempt] of lists) {
    if (exempt) continue;
    const values = spec[field] ?? [];
    const earlier = old[field] ?? [];
    const list = at.field(field);
    if (earlier.length && !values.length) list.item(0).invalid(null, `primary ${one} can not be unset`);
    // Where their number changes, upstream shows the addresses for the families too.
    validateKept(values, earlier, list, values.length === earlier.length ? values : spec.clusterIPs);
    if (values.length === 1 && earlier.length > 1 && spec.ipFamilyPolicy !== 'SingleStack') {
      const rule = `must be set to 'SingleStack' when releasing the secondary ${one}`;
      at.field('ipFamilyPolicy').invalid(spec.ipFamilyPolicy, rule);
    }
  }
}
