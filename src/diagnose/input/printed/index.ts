// kubectl's output for people, as objects for the detectors. They have only some of their fields.
import { formatTime } from '../../../api/time.ts';
import { secretsIn } from '../../secrets/values.ts';
import { type Dump, type Dumped, normalized } from '../objects.ts';
import type { Block, PrintedLine } from './blocks.ts';
import { readDescription } from './description.ts';
import { eventsInTable } from './events.ts';

/** `assumption` says what the ages of Events were counted back from, if there are any. */
export function readPrinted(blocks: readonly Block[], now: number): { dump: Dump; assumption?: string } | undefined {
  const descriptions = blocks.flatMap(({ form, lines }) => (form === 'description' && readDescription(lines)) || []);
  const tables = blocks.filter(({ form }) => form === 'events');
  if (descriptions.length === 0 && blocks.every(({ form }) => form === 'description')) return undefined;
  const printedAt = descriptions.reduce((latest, each) => Math.max(latest, each.printedAt ?? 0), 0);
  const printed = [
    ...descriptions.flatMap((each) => each.objects(printedAt || now)),
    ...tables.flatMap(({ lines }) => eventsInTable(lines, printedAt || now)),
  ];
  const objects: Dumped[] = [];
  const linesByName = new Map<string | undefined, readonly PrintedLine[]>();
  for (const { object, lines } of printed) {
    // The trip through JSON drops the fields that were not printed.
    const whole = normalized(JSON.parse(JSON.stringify(object)));
    if (whole) objects.push(whole);
    linesByName.set(whole?.metadata.name, lines);
  }
  const dump: Dump = {
    objects,
    losses: printed.length - objects.length,
    isPrinted: true,
    lineOf(wanted, name) {
      const lines = linesByName.get(name) ?? [];
      return (lines.find(({ text }) => text.includes(wanted)) ?? lines[0])?.line ?? 1;
    },
    secrets: () => secretsIn(descriptions.flatMap(({ variables }) => variables)),
  };
  const hasAges = objects.some(({ kind, type }) => kind === 'Event' && type === 'Warning');
  const from = printedAt
    ? `${formatTime(printedAt)}, the earliest that it can have been printed`
    : 'now, since it has no times';
  return { dump, assumption: hasAges ? `are counted back from ${from}` : undefined };
}
