// What stands before a line's message: the times of those who collected it, its host, and its own time.
import { localStamp, monthOf, parseStamp, type Stamp } from './time.ts';

const CLOCK = String.raw`\d\d:\d\d:\d\d`;
const DATED = String.raw`\d{4}[-/]\d\d[-/]\d\d[T ]${CLOCK}(?:[.,]\d+)?(?:Z| UTC| ?[-+]\d\d:?\d\d\b)?`;
const EPOCH = String.raw`\d\.\d+e\+09|\d{10}\.\d+`;
const SYSLOG = String.raw`(Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec) +(\d\d?) (${CLOCK}(?:\.\d+)?)(?: (\d{4})(?=\]))?`;
const WEEKDAY = '(?:(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun) )?';
const HOST = String.raw`(?: [A-Z]{3,5})? ([-\w.]+) (?:[-\w.@/()]+\[\d+\]|kernel|kubelet|k3s|rke2|etcd|containerd|dockerd|kube-[-a-z]+|systemd):`;
const UNDATED = String.raw`\[pod/[^\]\s]+\]|std(?:out|err) [FP]|\||\[ *\d+\.\d+\]|\[?${CLOCK}(?:\.\d+)?\]?`;
const PREFIX = new RegExp(
  String.raw`\s*(?:\[?${WEEKDAY}(?:(${DATED}|${EPOCH})|${SYSLOG})\]?(?:${HOST})?|${UNDATED})(?=\s|$)`,
  'y',
);
/** A byte order mark, and the job and step that `gh run view --log` adds. */
const LEAD = /^(?:[^\t]{1,256}\t[^\t]{1,256}\t(?=\W{0,3}\d{4}-|\xef))?(?:\xef\xbb\xbf|\ufeff)?/;

const KLOG = /[IWEF](\d\d)(\d\d) (\d\d:\d\d:\d\d\.\d{6}) /;
const JSON_TIME = /"(?:ts|time|timestamp|@timestamp|stageTimestamp)": ?"?(\d[-+\d.,:TZe ]*[\dZ])/;
const FIELD_TIME = new RegExp(`^(?:level=\\w+ )?(?:time|ts)="?(${DATED})`);
const ANY_TIME = new RegExp(`${DATED}|(?<=\\s)(?:${EPOCH})(?=\\s)`);

export interface Header {
  /** The program's own time, or failing that the innermost collector's. */
  own?: Stamp;
  /** The time of the collector around that. */
  outer?: Stamp;
  /** The machine, in a journal. */
  host?: string;
  /** The rest, with a klog header or a time field still in it. */
  message: string;
}

function stampIn(message: string, hasPrefix: boolean): Stamp | undefined {
  const [, month, day, clock] = KLOG.exec(message.slice(0, 240)) ?? [];
  if (clock) return localStamp(Number(month) - 1, Number(day), clock);
  const text =
    FIELD_TIME.exec(message)?.[1] ??
    (message.startsWith('{') || !hasPrefix ? JSON_TIME.exec(message)?.[1] : undefined) ??
    (hasPrefix ? undefined : ANY_TIME.exec(message.slice(0, 160))?.[0]);
  return text ? parseStamp(text) : undefined;
}

export function headerOf(record: string): Header {
  const stamps: Stamp[] = [];
  let host: string | undefined;
  let end = LEAD.exec(record)?.[0].length ?? 0;
  PREFIX.lastIndex = end;
  for (let match = PREFIX.exec(record); match; match = PREFIX.exec(record)) {
    const [, dated, month, day, clock = '', year, name] = match;
    const stamp = month
      ? localStamp(monthOf(month), Number(day), clock, year ? Number(year) : undefined)
      : dated && parseStamp(dated);
    if (stamp) stamps.push(stamp);
    host = name ?? host;
    end = PREFIX.lastIndex;
  }
  const message = record.slice(end).trimStart();
  const inner = stampIn(message, stamps.length > 0);
  if (inner) stamps.push(inner);
  return { own: stamps.at(-1), outer: stamps.at(-2), host, message };
}
