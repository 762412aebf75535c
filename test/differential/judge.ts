// Whether the two servers played a sequence alike.
import { differences } from './differences.ts';
import { setting, sparesWording } from './setting.ts';
import { withoutWording } from './wording.ts';

/** Upstream lags behind its own writes, and picks some answers at random. Coracle gets no second playing. */
const UPSTREAM_PLAYINGS = 3;

/** The first entry in which two transcripts differ. */
export function firstDifference(upstream, coracle, played = setting) {
  const view = sparesWording(played) ? withoutWording : (entry) => entry;
  for (let index = 0; index < Math.max(upstream.length, coracle.length); index++) {
    const theirs = upstream[index];
    const ours = coracle[index];
    // Where upstream's handler panics there is no answer to match, and any refusal will do.
    const panicked = theirs?.answer?.status === 0;
    if (panicked && ours?.answer?.status >= 400) continue;
    const lines = [...differences(view(theirs), view(ours))];
    const lenient = (panicked || theirs?.answer?.status >= 400) && ours?.answer?.status < 400;
    if (lines.length) return { index, step: (theirs ?? ours).step, theirs, ours, lines, lenient };
  }
}

/**
 * Resolves to `{ expected, difference, varied }`. `expected` is upstream's transcript, and `varied` says that it took
 * another playing for upstream to give Coracle's. `difference.lenient` says that upstream refused what Coracle accepted.
 */
export async function judge([upstream, coracle], family, sequence, playings = UPSTREAM_PLAYINGS) {
  const crashed = (error) => [{ step: 'the playing failed', answer: String(error.stack) }];
  const [first, actual] = await Promise.all([
    upstream.play(family, sequence).catch(crashed),
    coracle.play(family, sequence).catch((error) => [{ ...crashed(error)[0], on: 'Coracle' }]),
  ]);
  let verdict = { expected: first, difference: firstDifference(first, actual), varied: false };
  for (let playing = 1; verdict.difference && playing < playings; playing++) {
    const expected = await upstream.play(family, sequence, { again: true }).catch(crashed);
    const difference = firstDifference(expected, actual);
    // The same answer twice is upstream's answer.
    if (difference?.lines.join() === verdict.difference.lines.join()) break;
    if (!difference || difference.index >= verdict.difference.index) verdict = { expected, difference, varied: true };
  }
  return verdict;
}

/** What differences of one cause tend to share. */
export function signatureOf({ theirs, ours, lines }) {
  const outline = lines[0].replace(/\\"[^"]*"|\d+|\{.*\}|\[.*\]/g, '').slice(0, 140);
  return `${theirs?.answer?.status} ${ours?.answer?.status} ${outline}`;
}
