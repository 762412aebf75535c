import { describe, expect, test } from 'vitest';
import { diagnosePaths, incident, ofKind } from '../harness/diagnosis.ts';
import { corpus, SKIP_NOTE } from '../harness/shared.ts';

describe.runIf(corpus)(`real incidents${SKIP_NOTE}`, () => {
  test("an API server's log shows one stall, and the rest is minor", async () => {
    const result = await diagnosePaths([incident('apiserver-log.txt')]);
    expect(new Set(result.findings.map(({ kind }) => kind))).toEqual(
      new Set(['storage-stall', 'slow-requests', 'webhook-unavailable']),
    );
    const critical = result.findings.filter(({ severity }) => severity === 'critical');
    expect(critical).toMatchObject([{ id: 'F1', kind: 'storage-stall' }]);
    const [{ start, end, subjects, advice }] = critical;
    expect(start).toMatch(/^2026-06-02T13:39:12/);
    expect((Date.parse(end) - Date.parse(start)) / 1000).toBeCloseTo(15, 0);
    expect(subjects.length).toBeGreaterThanOrEqual(13);
    expect(advice).toContain('coracle fault stall --for 15s');
    expect(new Set(ofKind(result, 'webhook-unavailable').map(({ severity }) => severity))).toEqual(new Set(['info']));
  });

  test("an operator's pod shows the lost lease and the restart that it caused", async () => {
    const { findings, notes } = await diagnosePaths([incident('operator-pod.txt')]);
    expect([findings, notes]).toMatchObject([
      [
        { kind: 'leader-election-lost', subjects: [expect.stringMatching(/^Lease /), expect.stringMatching(/^Pod /)] },
        { kind: 'container-restart', causedBy: ['F1'] },
      ],
      [],
    ]);
  });

  test('a list of pods shows crash loops, OOM kills, and why connections were refused', async () => {
    const result = await diagnosePaths([incident('pod-list.txt')]);
    expect(['crash-loop', 'oom-killed', 'start-error'].map((kind) => ofKind(result, kind).length)).toEqual([6, 2, 1]);
    for (const { summary } of ofKind(result, 'oom-killed')) expect(summary).toContain('no limit set');
    const causes = ofKind(result, 'apiserver-unreachable').flatMap(({ causedBy }) => causedBy);
    expect(result.findings.filter(({ id }) => causes.includes(id))).toMatchObject([
      { subjects: [expect.stringContaining('Pod kube-system/kube-apiserver')] },
    ]);
  });
});
