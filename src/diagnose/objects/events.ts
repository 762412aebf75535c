// Events of either API, by the object that they are about.
import type { Event, ObjectReference } from '../../api/generated/core-v1.ts';
import type { Event as NewEvent } from '../../api/generated/events-v1.ts';
import { keyOf } from '../../api/object.ts';
import { groupBy } from '../../base/group-by.ts';
import { subjectOf } from '../sourced-object.ts';
import { createdAt, type Item, timeOf } from './item.ts';

export interface Report {
  item: Item;
  about: ObjectReference;
  reason: string;
  message: string;
  count: number;
  first: number;
  last: number;
}

function reportOf(item: Item): Report {
  const event = item.object as Partial<Event> & Partial<NewEvent>;
  const first = timeOf(event.firstTimestamp ?? event.deprecatedFirstTimestamp ?? event.eventTime) || createdAt(item);
  return {
    item,
    about: event.involvedObject ?? event.regarding ?? {},
    reason: event.reason ?? '',
    message: event.message ?? event.note ?? '',
    count: event.series?.count ?? event.count ?? event.deprecatedCount ?? 1,
    first,
    last: timeOf(event.series?.lastObservedTime ?? event.lastTimestamp ?? event.deprecatedLastTimestamp) || first,
  };
}

export class Events {
  /** By subject, the oldest first. */
  readonly bySubject: Map<string, Report[]>;

  constructor(events: readonly Item[]) {
    const reports = events.map(reportOf).sort((a, b) => a.last - b.last);
    this.bySubject = groupBy(reports, ({ about }) => `${about.kind} ${keyOf(about)}`);
  }

  /** Without those of an earlier object of the same name. */
  about({ object }: Item): Report[] {
    const { uid } = object.metadata;
    return (this.bySubject.get(subjectOf(object)) ?? []).filter(({ about }) => !uid || (about.uid ?? uid) === uid);
  }

  latest(item: Item, reasons: RegExp): Report | undefined {
    return this.about(item).findLast(({ reason }) => reasons.test(reason));
  }
}
