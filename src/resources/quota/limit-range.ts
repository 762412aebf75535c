import type { LimitRange, LimitRangeItem } from '../../api/generated/core-v1.ts';
import { compareQuantities, milliValue } from '../../api/quantity.ts';
import type { Check } from '../../api/validation/check.ts';
import { dnsSubdomain, qualifiedName } from '../../api/validation/formats.ts';
import { validateMetadata } from '../../api/validation/metadata.ts';
import { own } from '../../base/json.ts';
import { streamFor } from '../../registry/random-stream.ts';
import { defineResource } from '../../registry/resource.ts';
import { containerResourceName } from '../pod/resources.ts';
import { canOvercommit, roundResources, validateResourceName } from '../resource-lists.ts';

const LISTS = ['max', 'min', 'default', 'defaultRequest', 'maxLimitRequestRatio'] as const;
type ListName = (typeof LISTS)[number];

/** The first may not exceed the second. Then come the list that is blamed, and what the message calls the two. */
const ORDERINGS: readonly (readonly [ListName, ListName, ListName, string, string])[] = [
  ['min', 'max', 'min', 'min', 'max'],
  ['min', 'defaultRequest', 'defaultRequest', 'min', 'default request'],
  ['defaultRequest', 'max', 'defaultRequest', 'default request', 'max'],
  ['defaultRequest', 'default', 'defaultRequest', 'default request', 'default limit'],
  ['min', 'default', 'default', 'min', 'default'],
  ['default', 'max', 'default', 'default', 'max'],
];

function validateBounds(item: LimitRangeItem, name: string, at: Check): void {
  for (const [lower, upper, blamed, lowerLabel, upperLabel] of ORDERINGS) {
    const low = own(item[lower], name);
    const high = own(item[upper], name);
    if (!low || !high || compareQuantities(low, high) <= 0) continue;
    // When it blames the default, upstream shows the bound that it broke.
    const shown = own(item[blamed === 'default' ? (lower === 'min' ? lower : upper) : blamed], name);
    at.field(blamed)
      .item(name)
      .invalid(shown, `${lowerLabel} value ${low} is greater than ${upperLabel} value ${high}`);
  }
  const [max, min, limit, request, ratio] = LISTS.map((list) => own(item[list], name));
  const ratioAt = at.field('maxLimitRequestRatio').item(name);
  if (ratio && compareQuantities(ratio, '1') < 0) ratioAt.invalid(ratio, `ratio ${ratio} is less than 1`);
  const widest = milliValue(max) / milliValue(min);
  if (ratio && min && max && milliValue(ratio) / 1000 > widest) {
    ratioAt.invalid(
      ratio,
      `ratio ${ratio} is greater than max/min = ${Number.isFinite(widest) ? widest.toFixed(6) : '-Inf'}`,
    );
  }
  if (limit && request && !canOvercommit(name) && compareQuantities(limit, request)) {
    at.field('defaultRequest')
      .item(name)
      .invalid(request, `default value ${limit} must equal to defaultRequest value ${request} in ${name}`);
  }
}

function validateItem(item: LimitRangeItem, at: Check, types: Set<string>): void {
  const { type } = item;
  const ofPods = type === 'Pod' || type === 'Container';
  if (qualifiedName(type).length) at.field('type').format(type, qualifiedName);
  else if (!ofPods && type !== 'PersistentVolumeClaim' && !type.includes('/'))
    at.field('type').invalid(type, 'must be a standard limit type or fully qualified');
  at.field('type').unique(type, types);

  const names = new Set<string>();
  const ignored = type === 'Pod' ? { default: undefined, defaultRequest: undefined } : {};
  for (const list of LISTS) {
    if (list === 'maxLimitRequestRatio' && type === 'PersistentVolumeClaim' && !item.min?.storage && !item.max?.storage)
      at.field('limits').required('either minimum or maximum storage value is required, but neither was provided');
    if (list in ignored) {
      if (item[list]) at.field(list).forbidden("may not be specified when `type` is 'Pod'");
      continue;
    }
    for (const name in item[list]) {
      (ofPods ? containerResourceName : validateResourceName)(name, at.field(list).item(name));
      names.add(name);
    }
  }
  for (const name of names) validateBounds({ ...item, ...ignored }, name, at);
}

function validate({ metadata, spec }: LimitRange, at: Check): void {
  validateMetadata(metadata, at, dnsSubdomain, true);
  const types = new Set<string>();
  at.field('spec.limits').each(spec.limits, (item, each) => validateItem(item, each, types));
}

export const limitRanges = defineResource<LimitRange>({
  group: '',
  version: 'v1',
  kind: 'LimitRange',
  plural: 'limitranges',
  shortNames: ['limits'],
  namespaced: true,
  createOnUpdate: true,
  defaults({ spec }) {
    for (const item of spec.limits ?? []) {
      if (item.type === 'Container') {
        item.default = { ...item.max, ...item.default };
        item.defaultRequest = { ...item.min, ...item.default, ...item.defaultRequest };
      }
      for (const list of LISTS) roundResources(item[list]);
    }
  },
  prepareCreate({ metadata }, context) {
    metadata.name ||= streamFor(context, 'limitranges name').uuid();
  },
  validate,
  validateUpdate: (range, _old, at) => validate(range, at),
});
