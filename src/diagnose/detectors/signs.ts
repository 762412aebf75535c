// One finding for each cause that lines of logs name, however many of them do.
import { distinct, type Finding, groupsBy, plural, sample, seconds } from '../finding.ts';
import type { Trouble } from '../logs/collector.ts';
import type { Sign } from '../logs/signatures/signature.ts';

const MAX_ITEMS = 6;
const MAX_QUOTE = 300;

function listed(items: readonly string[]): string {
  const more = items.length > MAX_ITEMS ? ` and ${items.length - MAX_ITEMS} more` : '';
  return `${items.slice(0, MAX_ITEMS).join(', ')}${more}`;
}

/** `text` has its secrets hidden already, so that it may be cut anywhere. */
function quoted({ quoteAfter }: Sign, text: string): string {
  const match = quoteAfter?.exec(text);
  if (!match) return '';
  const start = match.index + match[0].length;
  // A quote ends it only where it is a field of a structured line.
  const isInField = (text.slice(0, start).match(/(?<!\\)"/g)?.length ?? 0) % 2 === 1;
  const [rest = ''] = text.slice(start).split(isInField ? /(?<!\\)"(?: \w+=|[,}]|$)|\t/ : '\t');
  const plain = rest
    .replace(/\\+"/g, '"')
    .replace(/^"(.*)"$|^([^"]*(?:"[^"]*"[^"]*)*)"$/, '$1$2')
    .replace(/[.\s]+$/, '');
  return plain.length > MAX_QUOTE ? `${plain.slice(0, MAX_QUOTE)}...` : plain;
}

function findingOf(troubles: Trouble[], redact: (cutText: string) => string): Finding {
  const tallies = troubles
    .map(({ tally }) => tally)
    .sort((a, b) => Number(!!a.sign.isVague) - Number(!!b.sign.isVague));
  const { sign, host, evidence } = tallies[0] as Trouble['tally'];
  const lines = tallies.reduce((sum, each) => sum + each.lines, 0);
  const longestMs = tallies.reduce((most, each) => Math.max(most, each.longestMs), 0);
  const isMinor = !!sign.isMinor?.({
    lines,
    longestMs,
    lastedMs: tallies.reduce((most, each) => Math.max(most, each.lastedMs), 0),
    hasPassed: troubles.every(({ hasPassed }) => hasPassed),
  });
  const detail =
    listed(distinct(tallies.flatMap(({ items }) => [...items]))) || quoted(sign, redact(evidence[0]?.text ?? ''));
  const facts = [
    host && `on ${host}`,
    lines > 1 && plural(lines, 'line'),
    longestMs > 0 && `up to ${seconds(longestMs)}`,
  ].filter(Boolean);
  return {
    kind: sign.kind,
    severity: isMinor ? 'info' : sign.severity,
    subjects: distinct([host && `Node ${host}`, ...tallies.flatMap(({ subjects }) => [...subjects])]),
    start: troubles.reduce((least, { start }) => Math.min(least, start), Infinity),
    end: troubles.reduce((most, { end }) => Math.max(most, end), -Infinity),
    isUndated: tallies.every(({ first }) => !first),
    seen: `${sign.seen}${detail && `: ${detail}`}${facts.length > 0 ? ` (${facts.join(', ')})` : ''}.`,
    inferred: isMinor ? ['So little of it is normal, above all while things start.'] : [],
    advice: sign.advice,
    causedBy: [],
    evidence: sample(tallies.flatMap((each) => each.evidence)),
  };
}

/** `others` are the findings from objects and from timed requests, which some of these would only repeat. */
export function signFindings(
  troubles: readonly Trouble[],
  others: { ofObjects: readonly Finding[]; ofRequests: readonly Finding[] },
  redact: (cutText: string) => string,
): Finding[] {
  // A table of one namespace does not name it.
  const judged = new Set(
    others.ofObjects.flatMap(({ subjects }) => subjects.flatMap((each) => [each, each.replace(/ .*\//, ' ')])),
  );
  const stalls = others.ofRequests.filter(({ kind }) => kind === 'storage-stall');
  return groupsBy(troubles, ({ key }) => key).flatMap((group) => {
    const finding = findingOf(group, redact);
    const { kind, subjects, start, end } = finding;
    const isRepeat =
      // A health check of etcd fails in a stall too.
      kind === 'etcd-slow-disk' || (kind === 'etcd-unreachable' && group.every(({ tally }) => tally.sign.isSymptom))
        ? stalls.some((stall) => stall.start <= end && stall.end >= start)
        : group[0]?.tally.sign.isInObjects && subjects.length > 0 && subjects.every((each) => judged.has(each));
    const wasStart = finding.severity === 'info' && group.every(({ tally, isOver }) => tally.isStarting && isOver);
    return isRepeat || wasStart ? [] : finding;
  });
}
