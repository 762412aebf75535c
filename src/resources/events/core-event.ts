import type { Event } from '../../api/generated/core-v1.ts';
import { byteLength } from '../../api/go-format.ts';
import { age } from '../../api/time.ts';
import type { Check } from '../../api/validation/check.ts';
import { dnsLabel, qualifiedName } from '../../api/validation/formats.ts';
import { defineResource, type FieldReader } from '../../registry/resource.ts';
import { nameColumn } from '../columns.ts';
import { convertEvents } from './conversion.ts';

function validateLength(value: string | undefined, at: Check, max: number, required: boolean): void {
  if (required) at.present(value);
  if (byteLength(value ?? '') > max) at.invalid('', `can have at most ${max} characters`);
}

/** The rules that hold in both of the APIs for Events. */
export function validateEvent(event: Event, at: Check, controllerField = 'reportingComponent'): void {
  const { namespace = '' } = event.metadata;
  const involved = event.involvedObject.namespace ?? '';
  const misplaced = event.eventTime
    ? !involved && namespace !== 'default' && namespace !== 'kube-system'
    : namespace !== (involved || 'default');
  if (misplaced) at.field('involvedObject.namespace').invalid(involved, 'does not match event.namespace');
  if (event.eventTime) {
    const controller = at.field(controllerField);
    controller.present(event.reportingComponent);
    controller.format(event.reportingComponent, qualifiedName);
    for (const field of ['reportingInstance', 'action', 'reason'] as const)
      validateLength(event[field], at.field(field), 128, true);
    validateLength(event.message, at.field('message'), 1024, false);
  }
  at.field('namespace').format(namespace, dnsLabel);
}

const firstSeen = (event: Event, now: number): string => age(event.firstTimestamp ?? event.eventTime, now);

function lastSeen(event: Event, now: number): string {
  if (event.series) return age(event.series.lastObservedTime, now);
  return event.lastTimestamp ? age(event.lastTimestamp, now) : firstSeen(event, now);
}

function sourceOf({ source, reportingComponent, reportingInstance }: Event): string {
  const instance = source.host || reportingInstance;
  return `${source.component || reportingComponent}${instance ? `, ${instance}` : ''}`;
}

export const INVOLVED_FIELDS = [
  'kind',
  'namespace',
  'name',
  'uid',
  'apiVersion',
  'resourceVersion',
  'fieldPath',
] as const;

/** What the two APIs have in common. */
export const EVENTS = {
  version: 'v1',
  kind: 'Event',
  plural: 'events',
  shortNames: ['ev'],
  namespaced: true,
  convert: convertEvents,
  ttlSeconds: 3600,
  createOnUpdate: true,
  defaultPropagation: 'Unsupported',
  unknownFieldMessage: (field: string) => `field label not supported: ${field}`,
} as const;

export const coreEvents = defineResource<Event>({
  ...EVENTS,
  group: '',
  validate: (event, at) => validateEvent(event, at),
  validateUpdate: (event, _old, at) => validateEvent(event, at),
  columns: [
    { name: 'Last Seen', cell: lastSeen },
    { name: 'Type', cell: ({ type }) => type },
    { name: 'Reason', cell: ({ reason }) => reason },
    {
      name: 'Object',
      cell: ({ involvedObject: { kind = '', name } }) => `${kind.toLowerCase()}${name ? `/${name}` : ''}`,
    },
    { name: 'Subobject', priority: 1, cell: ({ involvedObject }) => involvedObject.fieldPath },
    { name: 'Source', priority: 1, cell: sourceOf },
    { name: 'Message', cell: ({ message }) => message?.trim() },
    { name: 'First Seen', priority: 1, cell: firstSeen },
    { name: 'Count', priority: 1, cell: ({ series, count }) => (series ? (series.count ?? 0) : count || 1) },
    { ...nameColumn, priority: 1 },
  ],
  selectableFields: {
    ...Object.fromEntries(
      INVOLVED_FIELDS.map((field): [string, FieldReader<Event>] => [
        `involvedObject.${field}`,
        (event) => event.involvedObject[field] ?? '',
      ]),
    ),
    reason: ({ reason }) => reason ?? '',
    reportingComponent: ({ reportingComponent }) => reportingComponent,
    source: ({ source, reportingComponent }) => source.component || reportingComponent,
    type: ({ type }) => type ?? '',
  },
});
