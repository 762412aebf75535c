import type { DaemonSet, DaemonSetStatus, DaemonSetUpdateStrategy } from '../../api/generated/apps-v1.ts';
import { quote } from '../../api/go-format.ts';
import { goValue } from '../../api/go-value.ts';
import { type Int64, maxInt64, parseInt64, successor } from '../../api/int64.ts';
import { formatSelector } from '../../api/label-selector.ts';
import { badRequest } from '../../api/status.ts';
import type { Check } from '../../api/validation/check.ts';
import { dnsSubdomain } from '../../api/validation/formats.ts';
import { validateLabelSelector, validateMetadata, validateMetadataUpdate } from '../../api/validation/metadata.ts';
import { type Column, defineResource } from '../../registry/resource.ts';
import { ageColumn, nameColumn, orNone } from '../columns.ts';
import { figureOf, validateAmount, validateAtMostWhole, validateCollisionCount, validateCounts } from '../counts.ts';
import { sameMeaning } from '../generation.ts';
import { defaultPodTemplate } from '../pod/defaults.ts';
import { validatePodTemplate } from '../pod/template.ts';
import {
  containerColumns,
  isUsableSelector,
  selectorColumn,
  shownSelector,
  specAndStatus,
  statusSubresource,
  templateWarnings,
  validateLongRunning,
  validateTemplateLabels,
} from '../workload.ts';

/** Counts the changes to the template, and stands for a field that older versions of the API had. */
const TEMPLATE_GENERATION = 'deprecated.daemonset.template.generation';

const templateGeneration = ({ metadata }: DaemonSet): Int64 =>
  parseInt64(metadata.annotations?.[TEMPLATE_GENERATION]) ?? 0;

function setTemplateGeneration({ metadata }: DaemonSet, generation: Int64): void {
  metadata.annotations = { ...metadata.annotations, [TEMPLATE_GENERATION]: String(generation) };
}

const hooks = specAndStatus<DaemonSet>('apps.v1.DaemonSetSpec', {
  currentNumberScheduled: 0,
  numberMisscheduled: 0,
  desiredNumberScheduled: 0,
  numberReady: 0,
});

function validateStrategy(strategy: DaemonSetUpdateStrategy, parent: Check): void {
  if (strategy.type === 'OnDelete') return;
  if (strategy.type !== 'RollingUpdate') {
    parent.notSupported(goValue('apps.v1.DaemonSetUpdateStrategy', strategy), ['RollingUpdate', 'OnDelete']);
    return;
  }
  const { maxUnavailable, maxSurge } = strategy.rollingUpdate ?? {};
  const unavailableAt = parent.field('rollingUpdate.maxUnavailable');
  const surgeAt = parent.field('rollingUpdate.maxSurge');
  for (const rule of [validateAmount, validateAtMostWhole]) {
    rule(maxUnavailable, unavailableAt);
    rule(maxSurge, surgeAt);
  }
  if (figureOf(maxUnavailable) && figureOf(maxSurge))
    surgeAt.invalid(maxSurge, 'may not be set when maxUnavailable is non-zero');
  if (!figureOf(maxUnavailable) && !figureOf(maxSurge)) unavailableAt.required('cannot be 0 when maxSurge is 0');
}

function validateSpec({ spec }: DaemonSet, at: Check): void {
  const { selector, template } = spec;
  validateLabelSelector(selector, at.field('selector'));
  if (isUsableSelector(selector)) validateTemplateLabels(selector, template, at.field('template'));
  if (selector && !selector.matchLabels && !selector.matchExpressions) {
    at.field('selector').invalid(selector, 'empty selector is invalid for daemonset');
  }
  validatePodTemplate(template, at.field('template'));
  validateLongRunning(template, at.field('template'), 'DaemonSet');
  at.field('minReadySeconds').nonNegative(spec.minReadySeconds);
  validateStrategy(spec.updateStrategy, at.field('updateStrategy'));
  at.field('revisionHistoryLimit').nonNegative(spec.revisionHistoryLimit);
}

function validateStatus({ status }: DaemonSet, old: DaemonSet, at: Check): void {
  validateCounts(status, at, ['currentNumberScheduled', 'numberMisscheduled', 'desiredNumberScheduled', 'numberReady']);
  validateCounts(status, at, ['observedGeneration', 'updatedNumberScheduled', 'numberAvailable', 'numberUnavailable']);
  at.field('collisionCount').nonNegative(status.collisionCount);
  validateCollisionCount(status.collisionCount, old.status.collisionCount, at);
}

const countColumn = (name: string, field: keyof DaemonSetStatus): Column<DaemonSet> => ({
  name,
  type: 'integer',
  cell: ({ status }) => status[field] ?? 0,
});

export const daemonSets = defineResource<DaemonSet>({
  group: 'apps',
  version: 'v1',
  kind: 'DaemonSet',
  plural: 'daemonsets',
  shortNames: ['ds'],
  categories: ['all'],
  namespaced: true,
  versionAnnotations: [TEMPLATE_GENERATION],
  blank: { metadata: { annotations: { [TEMPLATE_GENERATION]: '0' } } },
  defaults(draft, release) {
    const { updateStrategy: strategy, template } = draft.spec;
    strategy.type ||= 'RollingUpdate';
    if (strategy.type === 'RollingUpdate') strategy.rollingUpdate ??= {};
    if (strategy.rollingUpdate) {
      strategy.rollingUpdate.maxUnavailable ??= strategy.type === 'RollingUpdate' ? 1 : 0;
      strategy.rollingUpdate.maxSurge ??= 0;
    }
    draft.spec.revisionHistoryLimit ??= 10;
    defaultPodTemplate(template, release);
    const given = draft.metadata.annotations?.[TEMPLATE_GENERATION] ?? '0';
    if (!/^[-+]?\d+$/.test(given)) {
      const why = `strconv.ParseInt: parsing ${quote(given)}: invalid syntax`;
      throw badRequest(`DaemonSet in version "v1" cannot be handled as a DaemonSet: ${why}`);
    }
    setTemplateGeneration(draft, templateGeneration(draft));
  },
  ...hooks,
  prepareCreate(draft, context) {
    hooks.prepareCreate(draft, context);
    setTemplateGeneration(draft, maxInt64(templateGeneration(draft), 1));
  },
  prepareUpdate(draft, old, context) {
    hooks.prepareUpdate(draft, old, context);
    const same = sameMeaning('core.v1.PodTemplateSpec', draft.spec.template, old.spec.template);
    setTemplateGeneration(draft, same ? templateGeneration(old) : successor(templateGeneration(old)));
  },
  validate(set, at) {
    validateMetadata(set.metadata, at, dnsSubdomain, true);
    validateSpec(set, at.field('spec'));
  },
  validateUpdate(set, old, at) {
    const { metadata, spec } = set;
    validateMetadataUpdate(metadata, old.metadata, at);
    at.field('spec.selector').immutable(spec.selector, old.spec.selector, shownSelector(spec.selector));
    validateSpec(set, at.field('spec'));
  },
  warnings: (set, old, release) =>
    old && templateGeneration(set) === templateGeneration(old)
      ? []
      : templateWarnings(set, old, set.spec.template, release),
  columns: [
    nameColumn,
    countColumn('Desired', 'desiredNumberScheduled'),
    countColumn('Current', 'currentNumberScheduled'),
    countColumn('Ready', 'numberReady'),
    countColumn('Up-to-date', 'updatedNumberScheduled'),
    countColumn('Available', 'numberAvailable'),
    {
      name: 'Node Selector',
      cell: ({ spec }) => orNone(formatSelector({ matchLabels: spec.template.spec.nodeSelector })),
    },
    ageColumn,
    ...containerColumns<DaemonSet>(({ spec }) => spec.template),
    selectorColumn(({ spec }) => spec.selector),
  ],
  subresources: {
    status: statusSubresource(validateStatus, (draft, old) => setTemplateGeneration(draft, templateGeneration(old))),
  },
});
