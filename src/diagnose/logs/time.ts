// When a line was written. Times with no zone are taken as UTC.
import { ISO_TIME } from '../input/decoration.ts';

const KLOG = /[IWEF](\d\d)(\d\d) (\d\d):(\d\d):(\d\d\.\d{3})\d{3} /;
const JSON_TIME = /"(?:ts|time|timestamp|@timestamp|stageTimestamp)": ?"?([-+\d.:TZe ]+)/;
const ISO = new RegExp(ISO_TIME, 'g');
const EPOCH = /(?:^|\s)(\d\.\d+e\+09|\d{10}\.\d+)\s/;
/** A leap year, in which a time with no year is held until one is known. */
const NO_YEAR = 1972;

export const hasYear = (time: number): boolean => time >= Date.UTC(NO_YEAR + 2, 0);

const parseIso = (text: string): number =>
  Date.parse(`${text.replace(' ', 'T').replace(',', '.')}${/Z$|[-+]\d\d:?\d\d$/.test(text.slice(10)) ? '' : 'Z'}`);

/** The time in the year that puts it nearest to `reference`. */
export function inYearOf(time: number, reference: number): number {
  const year = new Date(reference).getUTCFullYear();
  const candidates = [year - 1, year, year + 1].map((each) => new Date(time).setUTCFullYear(each));
  return candidates.reduce((best, each) => (Math.abs(each - reference) < Math.abs(best - reference) ? each : best));
}

/** What the program itself wrote counts for more than what a collector put in front of it. NaN if there is neither. */
export function timeOf(record: string): { time: number; collected?: number } {
  const head = record.slice(0, 240);
  const klog = KLOG.exec(head);
  if (klog) {
    const time =
      Date.UTC(NO_YEAR, Number(klog[1]) - 1, Number(klog[2]), Number(klog[3]), Number(klog[4])) +
      Math.round(Number(klog[5]) * 1000);
    const prefix = klog.index > 0 ? head.slice(0, klog.index).match(ISO)?.at(-1) : undefined;
    return { time, collected: prefix ? parseIso(prefix) : undefined };
  }
  const text = JSON_TIME.exec(record)?.[1] ?? EPOCH.exec(head)?.[1] ?? head.slice(0, 160).match(ISO)?.at(-1) ?? '';
  const number = Number(text || Number.NaN);
  const time = Number.isNaN(number) ? parseIso(text) : Math.round(number < 1e11 ? number * 1000 : number);
  return { time: time > 0 && time < 2 ** 44 ? time : Number.NaN };
}
