import type { Event as CoreEvent } from '../../api/generated/core-v1.ts';
import type { Event } from '../../api/generated/events-v1.ts';
import { goValue } from '../../api/go-value.ts';
import type { Check } from '../../api/validation/check.ts';
import { dnsSubdomain } from '../../api/validation/formats.ts';
import { validateMetadata, validateMetadataUpdate } from '../../api/validation/metadata.ts';
import { deepEqual } from '../../base/json.ts';
import { defineResource, type FieldReader } from '../../registry/resource.ts';
import { convertEvent } from './conversion.ts';
import { coreEvents, EVENTS, INVOLVED_FIELDS, validateEvent } from './core-event.ts';

const asCore = (event: Event): CoreEvent => convertEvent(event, 'v1');

/** Every message names the core group's field, and shows the value as this Go type or zero value. */
const FROZEN = [
  ['involvedObject', 'core.v1.ObjectReference'],
  ['reason', ''],
  ['message', ''],
  ['source', 'core.v1.EventSource'],
  ['firstTimestamp', null],
  ['lastTimestamp', null],
  ['count', 0],
  ['reason', ''],
  ['type', ''],
  ['eventTime', null],
  ['action', ''],
  ['related', 'core.v1.ObjectReference'],
  ['reportingComponent', ''],
  ['reportingInstance', ''],
] as const;

function validateSeries({ series }: CoreEvent, at: Check): void {
  if (series && (series.count ?? 0) < 2) at.field('series.count').invalid('', 'should be at least 2');
  if (series && !series.lastObservedTime) at.field('series.lastObservedTime').required();
}

export const events = defineResource<Event>({
  ...EVENTS,
  group: 'events.k8s.io',
  storageVersion: 'v1',
  validate(given, at) {
    const event = asCore(given);
    validateEvent(event, at, 'reportingController');
    validateMetadata(event.metadata, at, dnsSubdomain, true);
    validateSeries(event, at);
    if (!event.eventTime) at.field('eventTime').required();
    if (event.type !== 'Normal' && event.type !== 'Warning')
      at.field('type').invalid('', `has invalid value: ${event.type ?? ''}`);
    for (const field of ['firstTimestamp', 'lastTimestamp', 'count'] as const)
      if (event[field]) at.field(field).invalid('', 'needs to be unset');
    if (event.source.component || event.source.host) at.field('source').invalid('', 'needs to be unset');
  },
  validateUpdate(given, givenOld, at) {
    const event = asCore(given);
    const old = asCore(givenOld);
    validateEvent(event, at, 'reportingController');
    validateMetadataUpdate(event.metadata, old.metadata, at);
    if (!deepEqual(event.series, old.series)) validateSeries(event, at);
    for (const [field, form] of FROZEN) {
      const shown = form ? goValue(form, event[field]) : (event[field] ?? form);
      at.field(field === 'reportingComponent' ? 'reportingController' : field).immutable(
        event[field],
        old[field],
        shown,
      );
    }
  },
  columns: coreEvents.columns?.map((column) => ({ ...column, cell: (event, now) => column.cell(asCore(event), now) })),
  selectableFields: {
    ...Object.fromEntries(
      INVOLVED_FIELDS.map((field): [string, FieldReader<Event>] => [
        `regarding.${field}`,
        ({ regarding }) => regarding[field] ?? '',
      ]),
    ),
    reason: ({ reason }) => reason ?? '',
    reportingController: ({ reportingController }) => reportingController ?? '',
    type: ({ type }) => type ?? '',
  },
});
