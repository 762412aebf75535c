// Log lines inside objects: in a pod's termination messages, and in Events.
import type { Event, Pod } from '../api/generated/core-v1.ts';
import { keyOf } from '../api/object.ts';
import type { LogCollector } from './logs/collector.ts';
import { type Origin, Scanner, type Sink } from './logs/scanner.ts';
import type { SourcedObject } from './sourced-object.ts';

function scanTerminationMessages(logs: LogCollector, { object, cite }: SourcedObject<Pod>): void {
  const { initContainerStatuses = [], containerStatuses = [] } = object.status;
  for (const { name, state, lastState } of [...initContainerStatuses, ...containerStatuses]) {
    for (const { message, finishedAt } of [lastState.terminated, state.terminated].flatMap((each) => each ?? [])) {
      const origin = { file: '', pod: `Pod ${keyOf(object.metadata)}`, container: name };
      if (message) scanQuote(logs, message, Date.parse(finishedAt ?? ''), origin, cite);
    }
  }
}

/** Log lines inside an object, which ended at about `time`. */
function scanQuote(logs: LogCollector, text: string, time: number, origin: Origin, cite: SourcedObject['cite']): void {
  const sink = logs.sink('keep', time || undefined);
  const offer: Sink['offer'] = (type, when, subject, make) =>
    sink.offer(type, when || time, subject, () => {
      const observation = make();
      const words = observation.evidence.text;
      return { ...observation, time: when || time, evidence: cite(words, words.slice(0, 21)) };
    });
  // One that was quoted twice still has its line breaks spelled out.
  new Scanner(origin, { ...sink, offer }).scan(
    Buffer.from(text.replace(/\\n(?=[IWEF]\d{4} |\d{4}-|\{)/g, '\n')).toString('latin1'),
  );
}

export function scanQuotedLogs(logs: LogCollector, file: string, { object, cite }: SourcedObject): void {
  if (object.apiVersion !== 'v1') return;
  if (object.kind === 'Pod') scanTerminationMessages(logs, { object: object as unknown as Pod, cite });
  if (object.kind === 'Event') {
    const { message = '', lastTimestamp, eventTime } = object as unknown as Event;
    scanQuote(logs, message, Date.parse(lastTimestamp ?? eventTime ?? ''), { file }, cite);
  }
}
