import { scrubber } from '../harness/scrub.ts';
import { differences } from './differences.ts';

const complaintsOf = ({ status, body, warnings }) => [
  ...(body.details?.causes?.map(({ field, reason, message }) => `${field}: ${message} (${reason})`) ?? []),
  ...(status >= 400 && status !== 422 ? [`${status} ${body.message}`] : []),
  ...warnings,
];

function without(lines, others) {
  const left = [...others];
  return lines.filter((line) => !left.includes(line) || !left.splice(left.indexOf(line), 1));
}

/** Long lines are cut to where they part from their counterpart. */
function shorten(line, other = '') {
  if (line.length < 360) return line;
  const at = [...line].findIndex((character, index) => character !== other[index]);
  return at > 150
    ? `${line.slice(0, 60)}…${line.slice(at - 60, at + 200)}`
    : `${line.slice(0, 220)}…${line.slice(-120)}`;
}

/**
 * What differs between upstream's answer and Coracle's: status, causes, warnings and the object. Upstream reports
 * the entries of a map in random order, so the order of causes counts only with `ordered`.
 */
export function disagreements(answers, ordered) {
  const [upstream, coracle] = answers.map(({ status, warnings, body }) => scrubber()({ status, warnings, body }));
  const [theirs, ours] = [upstream, coracle].map(complaintsOf);
  const missing = without(theirs, ours);
  const extra = without(ours, theirs);
  const lines = [
    ...missing.slice(0, 4).map((line, index) => `upstream: ${shorten(line, extra[index])}`),
    ...extra.slice(0, 4).map((line, index) => `Coracle:  ${shorten(line, missing[index])}`),
  ];
  if (lines.length) return lines;
  if (theirs.join() === ours.join())
    return [...differences(upstream, coracle)].slice(0, 4).map((line) => shorten(line));
  const at = theirs.findIndex((line, index) => line !== ours[index]);
  const strip = ({ status, body }) => ({ status, body: status < 400 && body });
  return ordered
    ? [`order: upstream next has ${shorten(theirs[at])}`, `order: Coracle next has ${shorten(ours[at])}`]
    : [...differences(strip(upstream), strip(coracle))].slice(0, 4);
}
