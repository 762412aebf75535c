// A request's options, and the checks on them, which upstream reports as invalid objects of their own.

import type { DeleteOptions } from '../api/generated/meta-v1.ts';
import type { Release } from '../api/release.ts';
import { invalid } from '../api/status.ts';
import { Check } from '../api/validation/check.ts';
import { validateFieldManager } from '../api/validation/metadata.ts';

export interface Selectors {
  labelSelector?: string;
  fieldSelector?: string;
}

export interface ListQuery extends Selectors {
  resourceVersion?: string;
  resourceVersionMatch?: string;
  limit?: number;
  continue?: string;
}

export interface WatchQuery extends Selectors {
  resourceVersion?: string;
  sendInitialEvents?: boolean;
  allowWatchBookmarks?: boolean;
}

export interface WriteQuery {
  dryRun?: string[];
  fieldManager?: string;
  fieldValidation?: string;
  force?: boolean;
}

function check(kind: string, rules: (at: Check) => void): void {
  const at = new Check();
  rules(at);
  if (at.causes.length) throw invalid({ group: 'meta.k8s.io', kind }, '', at.causes);
}

function checkDryRun(dryRun: string[] | undefined, at: Check): void {
  if (dryRun?.some((each) => each !== 'All')) at.field('dryRun').notSupported(dryRun, ['All']);
}

export function checkWriteOptions(operation: 'Create' | 'Update' | 'Patch' | 'Apply', query: WriteQuery): void {
  check(`${operation === 'Apply' ? 'Patch' : operation}Options`, (at) => {
    if (operation === 'Apply' && !query.fieldManager) at.field('fieldManager').required('is required for apply patch');
    if (operation === 'Patch' && query.force !== undefined)
      at.field('force').forbidden('may not be specified for non-apply patch');
    validateFieldManager(query.fieldManager ?? '', at.field('fieldManager'));
    checkDryRun(query.dryRun, at);
    at.field('fieldValidation').oneOf(query.fieldValidation, ['', 'Ignore', 'Strict', 'Warn']);
  });
}

export function checkDeleteOptions({ orphanDependents, propagationPolicy, dryRun }: DeleteOptions): void {
  check('DeleteOptions', (at) => {
    const policy = at.field('propagationPolicy');
    if (orphanDependents !== undefined && propagationPolicy !== undefined) {
      policy.invalid(propagationPolicy, 'orphanDependents and deletionPropagation cannot be both set');
    }
    const policies = ['Foreground', 'Background', 'Orphan'];
    if (propagationPolicy !== undefined && !policies.includes(propagationPolicy))
      policy.notSupported(propagationPolicy, [...policies, 'nil']);
    checkDryRun(dryRun, at);
  });
}

export function checkListOptions(query: ListQuery & WatchQuery): void {
  const { resourceVersion, resourceVersionMatch: match } = query;
  check('ListOptions', (root) => {
    const at = root.field('resourceVersionMatch');
    if (match && !resourceVersion) at.forbidden('resourceVersionMatch is forbidden unless resourceVersion is provided');
    if (match && query.continue) at.forbidden('resourceVersionMatch is forbidden when continue is provided');
    at.oneOf(match, ['Exact', 'NotOlderThan', '']);
    if (match === 'Exact' && resourceVersion === '0')
      at.forbidden('resourceVersionMatch "exact" is forbidden for resourceVersion "0"');
    if (query.sendInitialEvents !== undefined)
      root.field('sendInitialEvents').forbidden('sendInitialEvents is forbidden for list');
  });
}

export function checkWatchOptions(query: ListQuery & WatchQuery, { gates }: Release): void {
  const { sendInitialEvents, resourceVersionMatch: match } = query;
  check('ListOptions', (root) => {
    const at = root.field('resourceVersionMatch');
    if (sendInitialEvents !== undefined && match !== 'NotOlderThan') {
      at.forbidden('sendInitialEvents requires setting resourceVersionMatch to NotOlderThan');
    }
    if (sendInitialEvents !== undefined && !gates.WatchList)
      root
        .field('sendInitialEvents')
        .forbidden('sendInitialEvents is forbidden for watch unless the WatchList feature gate is enabled');
    if (!match) return;
    if (sendInitialEvents === undefined)
      at.forbidden('resourceVersionMatch is forbidden for watch unless sendInitialEvents is provided');
    at.oneOf(match, ['NotOlderThan']);
    if (query.continue) at.forbidden('resourceVersionMatch is forbidden when continue is provided');
  });
}
