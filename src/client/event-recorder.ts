import type { Event, EventSource, ObjectReference } from '../api/generated/core-v1.ts';
import type { Input } from '../api/object.ts';
import { hasReason } from '../api/status.ts';
import { formatMicroTime, formatTime } from '../api/time.ts';
import type { Client } from './client.ts';
import type { Environment } from './environment.ts';
import type { Occurrence, Tally } from './event-ledger.ts';
import { isClusterFull } from './work-queue.ts';

/** An Event with an `action` takes the form of `events.k8s.io`, with an `eventTime` and a `series`. */
type Report = (subject: ObjectReference, reason: string, message: string, action?: string) => void;

/** Writes Events in the background. One that cannot be written is lost, and fails nothing else. */
export interface EventRecorder {
  normal: Report;
  warning: Report;
}

/** The fields that an Event begins with, and those that each repeat changes. */
type Form = [fixed: Input<Event>, repeated: Input<Event>];

function countedForm(source: EventSource, { firstSeen, count }: Tally, now: number): Form {
  return [
    { source, firstTimestamp: formatTime(firstSeen), reportingInstance: source.host },
    { count, lastTimestamp: formatTime(now) },
  ];
}

function seriesForm({ component, host }: EventSource, { firstSeen, count }: Tally, now: number, action: string): Form {
  return [
    { action, eventTime: formatMicroTime(firstSeen), reportingInstance: `${component}-${host}` },
    count > 1 ? { series: { count, lastObservedTime: formatMicroTime(now) } } : {},
  ];
}

export function eventRecorder(environment: Environment, client: Client, source: EventSource): EventRecorder {
  const { clock, log, signal, eventLedger } = environment;
  const activity = environment.activity.background;
  const events = client.resource('v1', 'Event');

  async function write(event: Input<Event>, repeated: Input<Event>, previous?: Promise<void>): Promise<void> {
    await previous;
    await activity.turn();
    if (signal.aborted) return;
    try {
      if (previous) await events.patch(event.metadata ?? {}, repeated);
      else await events.create({ ...event, ...repeated });
    } catch (error) {
      // An Event expires, and is then made again with its count so far.
      if (previous && hasReason(error, 'NotFound')) return write(event, repeated);
      const namespaceIsGoing = hasReason(error, 'Forbidden', 'NotFound');
      if (!signal.aborted && !namespaceIsGoing && !isClusterFull(error))
        log.error(error, 'Unable to write event', { reason: event.reason });
    }
  }

  const reporting =
    (type: Occurrence['type']): Report =>
    (subject, reason, text, action) => {
      const now = clock.now();
      const entry = eventLedger.enter({ source, subject, type, reason, message: text }, now);
      if (!entry) return;
      const { tally, message } = entry;
      const [fixed, repeated] = action ? seriesForm(source, tally, now, action) : countedForm(source, tally, now);
      const metadata = { name: tally.name, namespace: subject.namespace ?? 'default' };
      // Upstream loses the reporter when it combines Events.
      const reporter =
        message === text || action ? { reportingComponent: source.component } : { reportingInstance: '' };
      const event = { metadata, involvedObject: subject, type, reason, ...fixed, ...reporter };
      tally.written = activity.track(write(event, { ...repeated, message }, tally.written));
    };
  return { normal: reporting('Normal'), warning: reporting('Warning') };
}
