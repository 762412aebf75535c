// Every sequence that once showed a difference, held to upstream's recorded transcript.
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { upstreamMode } from '../harness/compare.ts';
import { FAMILY_NAMES, loadFamily } from './families.ts';
import { firstDifference } from './judge.ts';
import { keptSequences, writeKept } from './kept.ts';
import { openStage } from './stage.ts';

const isRecording = upstreamMode === 'record';
const settingOf = ({ sequence: _, expected: __, ...setting }) => JSON.stringify(setting);

for (const name of FAMILY_NAMES) {
  const kept = keptSequences(name);
  for (const text of new Set(kept.map(settingOf))) {
    describe(`kept sequences of ${name} ${text}`, () => {
      const setting = JSON.parse(text);
      let family;
      let coracle;
      let upstream;
      beforeAll(async () => {
        family = await loadFamily(name);
        await family.prepare?.();
        coracle = await openStage('coracle', family, setting);
        if (isRecording) upstream = await openStage('upstream', family, setting);
      });
      afterAll(async () => {
        if (isRecording) writeKept(name, kept);
        await Promise.all([coracle?.stop(), upstream?.stop(), family?.finish?.()]);
      });
      for (const [index, each] of kept.entries()) {
        if (settingOf(each) !== text) continue;
        test(`line ${index + 1}`, { timeout: 240_000 }, async () => {
          if (isRecording) each.expected = await upstream.play(family, each.sequence, { again: true });
          const difference = firstDifference(each.expected, await coracle.play(family, each.sequence), setting);
          expect(difference && [difference.step, ...difference.lines]).toBeUndefined();
        });
      }
    });
  }
}
