// Holds a recommendation back: by those that came before it, by the rate of change, and by the bounds.
import type { HorizontalPodAutoscalerSpec, HPAScalingRules } from '../../api/generated/autoscaling-v2.ts';

const DOWN_WINDOW_SECONDS = 300;
/** The longest that a window or a policy's period can be. */
const REMEMBERED_MS = 3_600_000;

export interface TimedReplicas {
  at: number;
  replicas: number;
}

export interface History {
  recommendations: TimedReplicas[];
  /** Each by how much, up or down. */
  changes: TimedReplicas[];
}

export type Verdict = [type: string, holds: boolean, reason: string, message: string];

export function remember(entries: TimedReplicas[], at: number, replicas: number): void {
  while (entries[0] && entries[0].at < at - REMEMBERED_MS) entries.shift();
  entries.push({ at, replicas });
}

const since = (entries: readonly TimedReplicas[], time: number): number[] =>
  entries.filter(({ at }) => at > time).map(({ replicas }) => replicas);

interface Question {
  spec: HorizontalPodAutoscalerSpec;
  history: History;
  current: number;
  now: number;
}

function stabilized({ spec: { behavior }, history, current, now }: Question, wanted: number): number {
  const within = (seconds: number): number[] => [wanted, ...since(history.recommendations, now - seconds * 1000)];
  const highest = Math.max(...within(behavior?.scaleDown?.stabilizationWindowSeconds ?? DOWN_WINDOW_SECONDS));
  if (!behavior) return highest;
  return Math.min(highest, Math.max(current, Math.min(...within(behavior.scaleUp?.stabilizationWindowSeconds ?? 0))));
}

/** The furthest that the rules let the count go in one direction. */
function reach({ history, current, now }: Question, rules: HPAScalingRules | undefined, sign: 1 | -1): number {
  if (!rules?.policies || rules.selectPolicy === 'Disabled') return current;
  const steps = rules.policies.map(({ type, value, periodSeconds }) => {
    const start = since(history.changes, now - periodSeconds * 1000).reduce((count, change) => count - change, current);
    const end =
      type === 'Pods' ? start + sign * value : (sign > 0 ? Math.ceil : Math.trunc)(start * (1 + (sign * value) / 100));
    return sign * (end - current);
  });
  return current + sign * Math.max(0, rules.selectPolicy === 'Min' ? Math.min(...steps) : Math.max(...steps));
}

function limited(question: Question, wanted: number): [replicas: number, reason: string, message: string] {
  const { spec, current } = question;
  const { behavior, maxReplicas, minReplicas = 1 } = spec;
  const ceiling = behavior ? reach(question, behavior.scaleUp, 1) : Math.max(2 * current, 4);
  const floor = behavior ? reach(question, behavior.scaleDown, -1) : 0;
  const say = (what: string): string => `the desired replica count is ${what}`;
  if (wanted > ceiling && ceiling < maxReplicas)
    return [ceiling, 'ScaleUpLimit', say('increasing faster than the maximum scale rate')];
  if (wanted > maxReplicas) return [maxReplicas, 'TooManyReplicas', say('more than the maximum replica count')];
  if (wanted < floor && floor > minReplicas)
    return [floor, 'ScaleDownLimit', say('decreasing faster than the maximum scale rate')];
  if (wanted < minReplicas) return [minReplicas, 'TooFewReplicas', say('less than the minimum replica count')];
  return [wanted, 'DesiredWithinRange', 'the desired count is within the acceptable range'];
}

export function applyBehavior(question: Question, wanted: number): { replicas: number; verdicts: Verdict[] } {
  const steady = stabilized(question, wanted);
  const [replicas, ...limit] = limited(question, steady);
  const applying = (than: string, most: string): string =>
    `recent recommendations were ${than} than current one, applying the ${most} recent recommendation`;
  const readiness: [string, string] =
    steady === wanted
      ? ['ReadyForNewScale', 'recommended size matches current size']
      : steady < wanted
        ? ['ScaleUpStabilized', applying('lower', 'lowest')]
        : ['ScaleDownStabilized', applying('higher', 'highest')];
  return {
    replicas,
    verdicts: [
      ['AbleToScale', true, ...readiness],
      ['ScalingLimited', replicas !== steady, ...limit],
    ],
  };
}
