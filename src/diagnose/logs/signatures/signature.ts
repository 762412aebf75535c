// A signature is the wording by which one line of a log gives a cause away.
import type { Severity } from '../../finding.ts';

/** How a trouble went, over all the lines that tell of it. */
export interface Course {
  lines: number;
  /** The longest time for which it went on without a pause. */
  lastedMs: number;
  /** The longest duration that a line gave. */
  longestMs: number;
  /** It came with a start, or the log goes on without it. */
  hasPassed: boolean;
}

/** What one line says. */
export interface Sign {
  kind: string;
  severity: Severity;
  /** A sentence without its full stop. It may have names from the line, but no free text, which may hold a secret. */
  seen: string;
  advice: string;
  /** Lines of one kind and key are one finding. Without a key, those with the same `seen` are. */
  key?: string;
  subject?: string;
  /** The items of all its lines are listed after `seen`. */
  item?: string;
  /** What follows this in the line is shown after `seen`, with secrets hidden. */
  quoteAfter?: RegExp;
  ms?: number;
  /** Another line with the same key may say why. */
  isVague?: boolean;
  /** When it is no more than information. */
  isMinor?(course: Course): boolean;
  /** Each machine, or each program, has a finding of its own. */
  isOfNode?: boolean;
  isOfProgram?: boolean;
  /** Objects show it better, so it is not read from Events, and gives way to a finding about the same object. */
  isInObjects?: boolean;
  /** The rest of the line may hold its cause, which is then a sign too. */
  isSymptom?: boolean;
}

type Wording = Pick<Sign, 'seen' | 'advice'> & Partial<Sign>;

export interface Signature extends Omit<Sign, 'seen' | 'advice'> {
  /** It is tried on lines with any of these. */
  words: string[];
  /** Quotes in `line` are not escaped. */
  read(line: string): Wording | undefined;
}

/** For a line that always means the same, or does if it matches `pattern`. */
export const says =
  (seen: string, advice: string, pattern?: RegExp) =>
  (line: string): Wording | undefined =>
    pattern?.test(line) === false ? undefined : { seen, advice };

/** The first group that matched. */
export const captured = (pattern: RegExp, line: string): string | undefined =>
  pattern.exec(line)?.slice(1).find(Boolean);

/** The rest of the first row whose pattern a line matches. */
export const firstMatch = <T extends unknown[]>(rows: readonly [RegExp, ...T][], line: string): T | undefined =>
  rows.find(([pattern]) => pattern.test(line))?.slice(1) as T | undefined;

/** For what every healthy start prints for some seconds. */
export const ifBrief = ({ lastedMs }: Course): boolean => lastedMs < 60_000;

/** For what is common while things come up, and a failure if it stays. */
export const ifPassing = ({ lastedMs, hasPassed }: Course): boolean => hasPassed && lastedMs < 120_000;

/** The object that the API server's refusal names, such as `StatefulSet jobs` or `roles jobs`. */
export function objectIn(line: string): string | undefined {
  const [, type, name] = /(?<![-\w.])(\w+)(?:\.[-\w.]+)? "([-\w.:]*)" is (?:invalid|forbidden)/.exec(line) ?? [];
  return type && `${type} ${name}`.trim();
}

/** The pod that a kubelet's line is about. */
export function podIn(line: string): string | undefined {
  const { namespace, name } =
    [
      /\bpod"?[=:]"(?<namespace>[-\w]+)\/(?<name>[-\w.]+)"/,
      /"pod":\{"name":"(?<name>[-\w.]+)","namespace":"(?<namespace>[-\w]+)"/,
      /[ "=](?<name>[-a-z\d.]{1,253})_(?<namespace>[-a-z\d]{1,63})\([-\da-f]+\)/,
    ]
      .map((pattern) => pattern.exec(line)?.groups)
      .find(Boolean) ?? {};
  return name && `Pod ${namespace}/${name}`;
}
