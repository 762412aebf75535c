import type { Container, LimitRange, LimitRangeItem, PersistentVolumeClaim, Pod } from '../api/generated/core-v1.ts';
import { aggregate } from '../api/go-format.ts';
import { milliValue } from '../api/quantity.ts';
import { own } from '../base/json.ts';
import { type AdmissionRequest, type AdmissionStep, refuse } from '../registry/admission.ts';
import { podTotals } from '../rules/pod-totals.ts';
import { hasNone, inNamespace } from './in-namespace.ts';
import { isWriteTo } from './targets.ts';

type Asked = Pick<Container['resources'], 'requests' | 'limits'>;

function rangesFor(request: AdmissionRequest): LimitRange[] | Promise<LimitRange[]> {
  return request.oldObject?.metadata.deletionTimestamp || hasNone(request, 'limitranges')
    ? []
    : inNamespace(request, 'limitranges');
}

function fillDefaults({ metadata, spec }: Pod, range: LimitRange): void {
  const item = range.spec.limits?.find(({ type }) => type === 'Container');
  const filled: string[] = [];
  for (const [noun, containers] of [
    ['container', spec.containers],
    ['init container', spec.initContainers],
  ] as const) {
    for (const { name, resources } of containers ?? []) {
      for (const [kind, defaults = {}] of [
        ['request', item?.defaultRequest],
        ['limit', item?.default],
      ] as const) {
        const missing = Object.keys(defaults).filter((resource) => own(resources[`${kind}s`], resource) === undefined);
        if (!missing.length) continue;
        resources[`${kind}s`] = { ...defaults, ...resources[`${kind}s`] };
        filled.push(`${missing.sort().join(', ')} ${kind} for ${noun} ${name}`);
      }
    }
  }
  if (filled.length)
    metadata.annotations = {
      ...metadata.annotations,
      'kubernetes.io/limit-ranger': `LimitRanger plugin set: ${filled.join('; ')}`,
    };
}

/** `needed` must be given, and whichever of the two is given must be on the right side of each bound. */
function* boundProblems(
  item: LimitRangeItem,
  bound: 'min' | 'max',
  asked: Asked,
  needed: 'request' | 'limit',
): Iterable<string> {
  for (const [name, edge] of Object.entries(item[bound] ?? {})) {
    const rule = `${bound}imum ${name} usage per ${item.type} is ${edge}`;
    const amount = (kind: 'request' | 'limit'): string | undefined => own(asked[`${kind}s`], name);
    const beyond = ([needed, needed === 'limit' ? 'request' : 'limit'] as const).find(
      (kind) => amount(kind) && (milliValue(amount(kind)) - milliValue(edge)) * (bound === 'max' ? 1 : -1) > 0,
    );
    if (!amount(needed)) yield `${rule}.  No ${needed} is specified`;
    else if (beyond) yield `${rule}, but ${beyond} is ${amount(beyond)}`;
  }
}

function* computeProblems(item: LimitRangeItem, asked: Asked): Iterable<string> {
  yield* boundProblems(item, 'min', asked, 'request');
  yield* boundProblems(item, 'max', asked, 'limit');
  for (const [name, ratio] of Object.entries(item.maxLimitRequestRatio ?? {})) {
    const rule = `${name} max limit to request ratio per ${item.type} is ${ratio}`;
    const request = milliValue(own(asked.requests, name));
    const limit = milliValue(own(asked.limits, name));
    const absent = request ? !limit && 'limit' : 'request';
    if (absent) yield `${rule}, but no ${absent} is specified or ${absent} is 0`;
    else if ((limit / request) * 1000 > milliValue(ratio))
      yield `${rule}, but provided ratio is ${(limit / request).toFixed(6)}`;
  }
}

function* podProblems({ spec }: Pod, item: LimitRangeItem): Iterable<string> {
  if (item.type === 'Pod')
    yield* computeProblems(item, { requests: podTotals(spec, 'requests'), limits: podTotals(spec, 'limits') });
  if (item.type !== 'Container') return;
  for (const { resources } of [...(spec.containers ?? []), ...(spec.initContainers ?? [])])
    yield* computeProblems(item, resources);
}

function* claimProblems({ spec: { resources } }: PersistentVolumeClaim, item: LimitRangeItem): Iterable<string> {
  if (item.type !== 'PersistentVolumeClaim') return;
  for (const bound of ['min', 'max'] as const)
    yield* boundProblems(item, bound, { requests: resources.requests }, 'request');
}

/** Gives containers their namespace's default resources, and holds pods and claims to its bounds. */
export const limitRanger: AdmissionStep = {
  name: 'LimitRanger',
  handles: (target) =>
    target.resource.plural === 'pods' && target.resource.group === ''
      ? target.subresource === (target.operation === 'CREATE' ? '' : 'resize')
      : target.operation !== 'DELETE' && isWriteTo(target, 'persistentvolumeclaims'),
  async mutate(request) {
    if (request.resource.plural === 'pods')
      for (const range of await rangesFor(request)) fillDefaults(request.object as Pod, range);
  },
  async validate(request) {
    const { object, resource } = request;
    for (const { spec } of await rangesFor(request)) {
      const problems = (spec.limits ?? []).flatMap((item) => [
        ...(resource.plural === 'pods'
          ? podProblems(object as Pod, item)
          : claimProblems(object as PersistentVolumeClaim, item)),
      ]);
      if (problems.length) throw refuse(request, aggregate(problems));
    }
  },
};
