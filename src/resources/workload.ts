// What the kinds that make pods from a template have in common.

import type { PodTemplateSpec } from '../api/generated/core-v1.ts';
import type { LabelSelector } from '../api/generated/meta-v1.ts';
import { goMap, goValue } from '../api/go-value.ts';
import { formatSelector, matchesSelector } from '../api/label-selector.ts';
import type { KubeObject } from '../api/object.ts';
import type { Release } from '../api/release.ts';
import { Check } from '../api/validation/check.ts';
import { validateLabelSelector, validateMetadataUpdate } from '../api/validation/metadata.ts';
import type { Column, Resource, StoredSubresource } from '../registry/resource.ts';
import { raiseGeneration, sameMeaning } from './generation.ts';
import { validatePodTemplate } from './pod/template.ts';
import { podWarnings } from './pod/warnings.ts';

type Selector = LabelSelector | null | undefined;

export interface Workload extends KubeObject {
  spec: object;
  status: object;
}

export const shownSelector = (selector: Selector): unknown => goValue('meta.v1.LabelSelector', selector);

export function isUsableSelector(selector: Selector): boolean {
  const at = new Check();
  validateLabelSelector(selector, at);
  return !at.causes.length;
}

/** A selector must be given and must select less than everything. `at` is the position of the spec. */
export function validateSelector(selector: Selector, at: Check, kind: string): void {
  if (!selector) {
    at.field('selector').required();
    return;
  }
  validateLabelSelector(selector, at.field('selector'));
  if (!selector.matchLabels && !selector.matchExpressions) {
    at.field('selector').invalid(selector, `empty selector is invalid for ${kind}`);
  }
}

export function validateTemplateLabels(selector: Selector, { metadata }: PodTemplateSpec, at: Check): void {
  if (matchesSelector(selector, metadata.labels)) return;
  at.field('metadata.labels').invalid(goMap(metadata.labels), '`selector` does not match template `labels`');
}

/** Pods that are kept running must restart, and may have no deadline. */
export function validateLongRunning({ spec }: PodTemplateSpec, at: Check, kind: string): void {
  at.field('spec.restartPolicy').oneOf(spec.restartPolicy, ['Always']);
  if (spec.activeDeadlineSeconds !== undefined) {
    at.field('spec.activeDeadlineSeconds').forbidden(`activeDeadlineSeconds in ${kind} is not Supported`);
  }
}

/** The selector and template of a Deployment or ReplicaSet. `at` is the position of the spec. */
export function validateReplicated(
  { selector, template }: { selector: Selector; template: PodTemplateSpec },
  at: Check,
): void {
  validateSelector(selector, at, 'deployment');
  if (!isUsableSelector(selector)) {
    at.field('selector').invalid(shownSelector(selector), 'invalid label selector');
    return;
  }
  validateTemplateLabels(selector, template, at.field('template'));
  validatePodTemplate(template, at.field('template'));
  validateLongRunning(template, at.field('template'), 'ReplicaSet');
}

/** The hooks of a kind whose status is written apart, and whose generation counts the changes to its spec. */
export function specAndStatus<T extends Workload>(
  specId: string,
  emptyStatus: T['status'],
): Required<Pick<Resource<T>, 'prepareCreate' | 'prepareUpdate' | 'resetFields'>> {
  return {
    prepareCreate(draft) {
      draft.status = { ...emptyStatus };
      draft.metadata.generation = 1;
    },
    prepareUpdate(draft, old) {
      draft.status = old.status;
      if (!sameMeaning(specId, draft.spec, old.spec)) raiseGeneration(draft, old);
    },
    resetFields: [['status']],
  };
}

/** A status subresource, but for its validation. */
export const statusOnly = {
  type: 'stored',
  resetFields: [['spec']],
  prepareUpdate(draft: Workload, old: Workload): void {
    draft.spec = old.spec;
  },
} as const;

/** `validate` gets the position of the status. */
export function statusSubresource<T extends Workload>(
  validate: (object: T, old: T, at: Check) => void,
  prepare?: (draft: T, old: T) => void,
): StoredSubresource<T> {
  return {
    ...statusOnly,
    prepareUpdate(draft, old) {
      statusOnly.prepareUpdate(draft, old);
      prepare?.(draft, old);
    },
    validateUpdate(object, old, at) {
      validateMetadataUpdate(object.metadata, old.metadata, at);
      validate(object, old, at.field('status'));
    },
  };
}

/** A template is warned about when it is new, and whenever the generation rises. */
export function templateWarnings(
  object: KubeObject,
  old: KubeObject | undefined,
  template: PodTemplateSpec | undefined,
  release: Release,
  root = 'spec.template.',
): Iterable<string> {
  return template && object.metadata.generation !== old?.metadata.generation
    ? podWarnings(template, root, release)
    : [];
}

export function containerColumns<T>(templateOf: (object: T) => PodTemplateSpec | undefined, priority = 1): Column<T>[] {
  const list = (object: T, field: 'name' | 'image'): string =>
    (templateOf(object)?.spec.containers ?? []).map((container) => container[field]).join(',');
  return [
    { name: 'Containers', priority, cell: (object) => list(object, 'name') },
    { name: 'Images', priority, cell: (object) => list(object, 'image') },
  ];
}

export const selectorColumn = <T>(selectorOf: (object: T) => Selector): Column<T> => ({
  name: 'Selector',
  priority: 1,
  cell: (object) => formatSelector(selectorOf(object)) || '<none>',
});
