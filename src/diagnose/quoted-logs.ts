// Log lines inside objects: in a pod's termination messages, and in Events.
import type { Event, Pod } from '../api/generated/core-v1.ts';
import { keyOf } from '../api/object.ts';
import { withoutColour } from './input/decoration.ts';
import type { LogCollector } from './logs/collector.ts';
import { type Origin, Scanner } from './logs/scanner.ts';
import type { SourcedObject } from './sourced-object.ts';

/** Log lines inside an object, which ended at about `time`. */
function scanQuote(logs: LogCollector, text: string, time: number, origin: Origin, cite: SourcedObject['cite']): void {
  const quote = { time, cite: (words: string) => cite(words, words.slice(0, 21)) };
  // One that was quoted twice still has its line breaks spelled out.
  const lines = withoutColour(text).replace(/\\n(?=[IWEF]\d{4} |\d{4}-|\{)/g, '\n');
  new Scanner({ ...origin, quote }, logs.sink(origin.file, 'keep', time || undefined)).scan(
    Buffer.from(lines).toString('latin1'),
  );
}

function scanTerminationMessages(logs: LogCollector, file: string, { object, cite }: SourcedObject<Pod>): void {
  const { initContainerStatuses = [], containerStatuses = [] } = object.status;
  for (const { name, state, lastState } of [...initContainerStatuses, ...containerStatuses]) {
    for (const { message, finishedAt } of [lastState.terminated, state.terminated].flatMap((each) => each ?? [])) {
      const origin = { file, pod: `Pod ${keyOf(object.metadata)}`, container: name };
      if (message) scanQuote(logs, message, Date.parse(finishedAt ?? ''), origin, cite);
    }
  }
}

function scanEvent(logs: LogCollector, file: string, { object, cite, isPrinted = false }: SourcedObject<Event>): void {
  const { message = '', type, involvedObject, firstTimestamp, lastTimestamp, eventTime } = object;
  const time = Date.parse(lastTimestamp ?? eventTime ?? '');
  const event = {
    subject: `${involvedObject.kind} ${keyOf(involvedObject)}`,
    lastedMs: time - Date.parse(firstTimestamp ?? '') || 0,
    isWarning: type === 'Warning',
    isPrinted,
  };
  scanQuote(logs, message, time, { file, event }, cite);
}

export function scanQuotedLogs(logs: LogCollector, file: string, { object, cite, isPrinted }: SourcedObject): void {
  if (object.apiVersion !== 'v1') return;
  if (object.kind === 'Pod') scanTerminationMessages(logs, file, { object: object as unknown as Pod, cite });
  if (object.kind === 'Event') scanEvent(logs, file, { object: object as unknown as Event, cite, isPrinted });
}
