// The STATUS column of `kubectl get pods` and `kubectl get nodes`. It shows symptoms, and says where to look for causes.
import type { Severity } from '../../finding.ts';
import type { Sign } from '../../logs/signatures/signature.ts';
import type { Block, PrintedLine } from './blocks.ts';
import { ageMs, rowsOf } from './outline.ts';

const DESCRIBE = 'Diagnose the output of kubectl describe for them, which has the reason.';
const LOGS = 'Diagnose the output of kubectl describe and kubectl logs --previous for them.';

/** An object that is younger than `minutes` may rightly have the status. */
const STATUSES: [RegExp, kind: string, Severity, advice: string, minutes?: number][] = [
  [/^OOMKilled$/, 'oom-killed', 'critical', 'Raise their memory limit, or find what uses the memory.'],
  [/^CrashLoopBackOff$/, 'crash-loop', 'critical', LOGS],
  [/^(?:ErrImage\w+|ImagePullBackOff|InvalidImageName)$/, 'image-pull', 'critical', DESCRIBE],
  [/^(?:\w+Error|ContainerCannotRun)$/, 'start-error', 'critical', DESCRIBE],
  [/^Error$/, 'container-failed', 'warning', LOGS],
  [/^Evicted$/, 'evicted', 'warning', DESCRIBE],
  [/^(?:Pending|ContainerCreating|PodInitializing|\d+\/\d+)$/, 'pod-stuck', 'warning', DESCRIBE, 10],
  [/^Running, but not ready$/, 'not-ready', 'warning', DESCRIBE, 10],
  [/^NotReady\b/, 'node-not-ready', 'critical', DESCRIBE, 2],
];

/** Of an object that is listed more than once, the last row counts. */
export function signsInTables(blocks: readonly Block[]): (PrintedLine & { sign: Sign; isYoung: boolean })[] {
  const rows = blocks.flatMap(({ form, lines }) => (form === 'statuses' ? rowsOf(lines) : []));
  const latest = new Map(
    rows.map((row) => {
      const { namespace, name = '' } = row.cells;
      return [`${namespace ? `${namespace}/` : ''}${name.replace(/^(?:pod|node)\//, '')}`, row];
    }),
  );
  return [...latest].flatMap(([item, { line, cells }]) => {
    const { ready, age } = cells;
    const isUnready = cells.status === 'Running' && !/^(\d+)\/\1$/.test(ready ?? '');
    const status = isUnready ? 'Running, but not ready' : (cells.status ?? '');
    const [, kind, severity, advice, minutes = 0] =
      STATUSES.find(([pattern]) => pattern.test(status.replace(/^Init:/, ''))) ?? [];
    if (!kind || !severity || !advice) return [];
    const type = ready ? 'Pod' : 'Node';
    const seen = `${type}s are listed as ${status}`;
    const sign = { kind, severity, advice, seen, item, subject: `${type} ${item}`, isInObjects: true };
    // A container that has just restarted is as young as that restart.
    const restarted = isUnready && /\((\w+) ago\)/.exec(cells.restarts ?? '')?.[1];
    const isYoung = ageMs(restarted || age) < minutes * 60_000;
    return { sign, isYoung, line, text: Object.values(cells).filter(Boolean).join('  ') };
  });
}
