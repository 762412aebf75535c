// What the API server's clients, and its webhooks, went through.
import {
  bursts,
  distinct,
  type Finding,
  groupsBy,
  type Observation,
  plural,
  spanning,
  startOf,
  totalOf,
} from '../finding.ts';
import { WAIT_FOR_PODS } from '../logs/webhook-reasons.ts';
import { countWhile } from '../sorted.ts';

/** How long before a loss the failed renewals that led to it can be. */
const PRELUDE_MS = 20_000;
/** How long a webhook's pods may take to come up. */
const START_UP_MS = 180_000;

const speakerOf = ({ pod, container, evidence }: Observation): string => (pod ? `${pod} ${container}` : evidence.file);

/** In a log that several programs share, the line of an exit belongs to the renewal that failed last. */
function withLeases(said: readonly Observation[]): Observation[] {
  let lease: string | undefined;
  return said
    .toSorted((a, b) => a.time - b.time)
    .map((each) => {
      lease = each.subject ?? lease;
      return { ...each, subject: lease };
    });
}

/** `errors` are in order of time. Of an episode of them, only what falls in the prelude counts. */
function lossIn(run: Observation[], errors: Observation[]): Finding {
  const { start, end } = spanning(run);
  const prelude = errors
    .slice(
      countWhile(errors, ({ time }) => time < start - PRELUDE_MS),
      countWhile(errors, ({ time }) => time <= end) + 1,
    )
    .filter((each) => startOf(each) <= end)
    .map((each) => ({ ...each, time: Math.min(each.time, end), episode: undefined }));
  const how = (detail: string): boolean => prelude.some((each) => each.detail === detail);
  const [lease = 'its lease'] = distinct(run.map(({ subject }) => subject));
  const exited = run.some(({ detail }) => detail === 'exit');
  return {
    ...spanning([...prelude, ...run]),
    kind: 'leader-election-lost',
    severity: exited ? 'critical' : 'warning',
    subjects: distinct(run.flatMap(({ subject, pod }) => [subject, pod])),
    seen: `A leader could not renew ${lease}${how('refused') ? ', since connections were refused' : how('timeout') ? ', since its requests timed out' : ''}${exited ? ', and exited' : ''}.`,
    advice: how('refused')
      ? 'Find out why the API server was down.'
      : "Look for a stall at this time in the API server's log. With one replica, turn leader election off, or lengthen its renew deadline.",
  };
}

export function leaderFindings(observations: readonly Observation[]): Finding[] {
  const speakers = groupsBy(
    observations.filter(({ type }) => type === 'lost' || type === 'lock-error'),
    speakerOf,
  );
  return speakers
    .flatMap((said) => groupsBy(withLeases(said), ({ subject }) => subject))
    .flatMap((said) => {
      const errors = said.filter(({ type }) => type === 'lock-error');
      const losses = said.filter(({ type }) => type === 'lost');
      return bursts(losses, 15_000).map((run) => lossIn(run, errors));
    });
}

export function refusalFindings(observations: readonly Observation[]): Finding[] {
  const refusals = observations.filter(
    ({ type, detail }) => type === 'refused' || (type === 'lock-error' && detail === 'refused'),
  );
  const runs = bursts(refusals, 60_000).filter((run) => !run.every(({ isStarting, isOver }) => isStarting && isOver));
  return runs.map((run) => ({
    ...spanning(run),
    kind: 'apiserver-unreachable',
    // A kubelet starts before the API server that it is to run.
    severity: run.every(({ isStarting }) => isStarting) ? 'info' : 'warning',
    subjects: distinct(run.map(({ pod }) => pod)),
    seen: `${plural(new Set(run.map(speakerOf)).size, 'client')} could not connect to the API server${distinct(run.map(({ type, subject }) => (type === 'refused' && subject ? ` at ${subject}` : undefined)))[0] ?? ''}.`,
    advice: 'While a cluster starts this is normal. Otherwise find out why the API server was down.',
  }));
}

export function webhookFindings(observations: readonly Observation[]): Finding[] {
  const last = spanning(observations).end;
  return groupsBy(
    observations.filter(({ type }) => type === 'webhook'),
    ({ subject }) => subject,
  ).map((run) => {
    const isOpen = run.some(({ detail }) => detail === 'open');
    // A call that fails open is logged twice.
    const calls = totalOf(run.filter(({ detail }) => !isOpen || detail === 'open'));
    const span = spanning(run);
    const reason = run.findLast((each) => each.reason)?.reason;
    const wasBrief = span.end - span.start < START_UP_MS && last - span.end > START_UP_MS;
    return {
      ...span,
      kind: 'webhook-unavailable',
      severity: isOpen || wasBrief ? 'info' : 'warning',
      inferred: wasBrief ? ['It did not fail again, so its pods were probably still starting.'] : [],
      subjects: [`Webhook ${run[0]?.subject}`],
      seen: `${plural(calls, 'call')} to the webhook ${run[0]?.subject} failed${reason ? `, since ${reason.why}` : ''}${isOpen ? ', and the requests went on without it' : ''}.`,
      advice: reason?.advice ?? WAIT_FOR_PODS,
    };
  });
}
