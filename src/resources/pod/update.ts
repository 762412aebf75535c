import type { Container, NodeSelectorTerm, Pod, PodSpec, Toleration } from '../../api/generated/core-v1.ts';
import { goDiff } from '../../api/go-diff.ts';
import { goMap, goValue } from '../../api/go-value.ts';
import { hasLabels } from '../../api/label-selector.ts';
import type { Release } from '../../api/release.ts';
import { noteEmpty } from '../../api/sent-empty.ts';
import type { Check } from '../../api/validation/check.ts';
import { validateMetadataUpdate } from '../../api/validation/metadata.ts';
import { deepEqual } from '../../base/json.ts';
import { dropDisabledFields } from '../../registry/gates/disabled-fields.ts';
import { raiseGeneration, sameMeaning } from '../generation.ts';
import { REQUIRED } from './affinity.ts';
import { validateAnnotationChanges, validatePodAnnotations } from './annotations.ts';
import { validateImageSpaces } from './containers.ts';

import { validateToleration } from './tolerations.ts';
import { validatePod } from './validate.ts';

const MUTABLE = [
  '`spec.containers[*].image`',
  '`spec.initContainers[*].image`',
  '`spec.activeDeadlineSeconds`',
  '`spec.tolerations` (only additions to existing tolerations)',
  '`spec.terminationGracePeriodSeconds` (allow it to be set to 1 if it was previously negative)',
];

export const sameSpec = (a: PodSpec, b: PodSpec): boolean => sameMeaning('core.v1.PodSpec', a, b);

export function countSpecChange(draft: Pod, old: Pod, { has }: Release): void {
  if (has.podGeneration && !sameSpec(draft.spec, old.spec)) raiseGeneration(draft, old);
}

/** Where the status's own endpoint lets disabled fields in, every other takes them out again. */
export function keepStatus(draft: Pod, old: Pod, release: Release): void {
  draft.status = old.status;
  if (release.has.podStatusGates) return;
  dropDisabledFields(release, release.schema.struct('core.v1.Pod'), draft, { ...old, status: {} });
  if (!release.gates.InPlacePodVerticalScaling && draft.status.resize)
    draft.status = { ...draft.status, resize: undefined };
}

export function validateAnnotationUpdate({ metadata, spec }: Pod, old: Pod, root: Check): void {
  const at = root.field('metadata.annotations');
  validateAnnotationChanges(metadata.annotations, old.metadata.annotations, at);
  validatePodAnnotations(metadata.annotations, spec, at);
}

/** Returns whether the rest of the update is worth checking, as the next two do. */
function validateImages(containers: Container[], old: Container[], list: Check): boolean {
  if (containers.length !== old.length) list.forbidden('pod updates may not add or remove containers');
  else {
    list.each(containers, (container, at) => {
      at.field('image').present(container.image);
      validateImageSpaces(container, at);
    });
  }
  return containers.length === old.length;
}

function validateDeadline(seconds: number | bigint | undefined, old: number | bigint | undefined, at: Check): boolean {
  const faults = at.causes.length;
  if (seconds === undefined) {
    if (old !== undefined) at.invalid(null, 'must not update from a positive integer to nil value');
    return true;
  }
  at.between(seconds, 0, 2 ** 31 - 1);
  if (at.causes.length === faults && seconds > (old ?? seconds))
    at.invalid(seconds, 'must be less than or equal to previous value');
  return at.causes.length === faults;
}

const identityOf = ({ key, operator, value, effect }: Toleration): string =>
  JSON.stringify([key, operator, value, effect]);

function validateTolerationChanges({ tolerations = [] }: PodSpec, old: PodSpec, at: Check): void {
  const present = new Set(tolerations.map(identityOf));
  const kept = (old.tolerations ?? []).every((before) => present.has(identityOf(before)));
  if (kept) at.each(tolerations, validateToleration);
  else at.forbidden('existing toleration can not be modified except its tolerationSeconds');
}

function onlyGrew(term: NodeSelectorTerm, old: NodeSelectorTerm | undefined): boolean {
  if (!old?.matchExpressions && !old?.matchFields) return !term.matchExpressions && !term.matchFields;
  return (['matchExpressions', 'matchFields'] as const).every((list) =>
    (old[list] ?? []).every((test, index) => deepEqual(test, term[list]?.[index])),
  );
}

/** A gated pod may narrow its choice of nodes. Returns the spec with that choice put back. */
function validateNarrowing(spec: PodSpec, old: PodSpec, at: Check): PodSpec {
  if (!hasLabels(old.nodeSelector, spec.nodeSelector)) {
    const why = 'only additions to spec.nodeSelector are allowed (no mutations or deletions)';
    at.field('nodeSelector').invalid(goMap(spec.nodeSelector), why);
  }
  const nodeAffinity = old.affinity?.nodeAffinity;
  const before = nodeAffinity?.[REQUIRED]?.nodeSelectorTerms ?? [];
  const after = spec.affinity?.nodeAffinity?.[REQUIRED]?.nodeSelectorTerms;
  const terms = at.field(`affinity.nodeAffinity.${REQUIRED}.nodeSelectorTerms`);
  const shown = (value: unknown): unknown => goValue('core.v1.NodeSelectorTerm', value);
  if (before.length && before.length !== after?.length) {
    terms.invalid(shown(after), 'no additions/deletions to non-empty NodeSelectorTerms list are allowed');
  } else if (before.length) {
    terms.each(after, (term, item, index) => {
      if (!onlyGrew(term, before[index]))
        item.invalid(shown(term), 'only additions are allowed (no mutations or deletions)');
    });
  }
  if (deepEqual(spec.affinity?.nodeAffinity, nodeAffinity)) return { ...spec, nodeSelector: old.nodeSelector };
  const affinity = { ...spec.affinity, nodeAffinity };
  const needed = old.affinity || affinity.podAffinity || affinity.podAntiAffinity;
  return { ...spec, nodeSelector: old.nodeSelector, affinity: needed ? affinity : undefined };
}

const withOldImages = (containers: Container[] | undefined, old: Container[] | null | undefined) =>
  containers?.map((container, index) => ({ ...container, image: old?.[index]?.image }));

export function validatePodUpdate(pod: Pod, oldPod: Pod, root: Check): void {
  const { spec } = pod;
  const old = oldPod.spec;
  const at = root.field('spec');
  validateMetadataUpdate(pod.metadata, oldPod.metadata, root);
  validatePod(pod, root);
  validateAnnotationUpdate(pod, oldPod, root);
  for (const list of ['containers', 'initContainers'] as const) {
    if (!validateImages(spec[list] ?? [], old[list] ?? [], at.field(list))) return;
  }
  if (!validateDeadline(spec.activeDeadlineSeconds, old.activeDeadlineSeconds, at.field('activeDeadlineSeconds')))
    return;
  validateTolerationChanges(spec, old, at.field('tolerations'));
  const oldGates = new Set(old.schedulingGates?.map(({ name }) => name));
  at.field('schedulingGates').each(spec.schedulingGates, ({ name }, gate) => {
    if (oldGates.has(name)) return;
    gate.field('name').forbidden(`only deletion is allowed, but found new scheduling gate '${name}'`);
  });
  if (sameSpec(spec, old)) return;

  const rest: PodSpec = {
    ...(old.schedulingGates ? validateNarrowing(spec, old, at) : spec),
    containers: withOldImages(spec.containers ?? undefined, old.containers) ?? null,
    initContainers: withOldImages(spec.initContainers, old.initContainers),
    activeDeadlineSeconds: old.activeDeadlineSeconds,
    schedulingGates: old.schedulingGates,
    tolerations: old.tolerations,
  };
  if (sameSpec(rest, old)) return;
  // These are not what was sent, so the diff must not show them as sent empty.
  for (const field of ['containers', 'initContainers', 'schedulingGates', 'tolerations'])
    noteEmpty(rest, field, undefined);
  if (old.schedulingGates) noteEmpty(rest, 'nodeSelector', undefined);
  at.forbidden(
    `pod updates may not change fields other than ${MUTABLE.join(',')}\n${goDiff('core.v1.PodSpec', old, rest)}`,
  );
}
