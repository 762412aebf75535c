import type { Scale } from '../../api/generated/autoscaling-v1.ts';
import type {
  HorizontalPodAutoscaler,
  HorizontalPodAutoscalerStatus,
  MetricStatus,
} from '../../api/generated/autoscaling-v2.ts';
import type { ObjectReference, Pod } from '../../api/generated/core-v1.ts';
import { formatTime } from '../../api/time.ts';
import { messageOf } from '../../base/log.ts';
import type { ControllerContext } from '../../client/controller.ts';
import { stamped, withCondition } from '../../rules/conditions.ts';
import { applyBehavior, type History, remember, type Verdict } from './behavior.ts';
import { Metrics } from './metrics.ts';
import { failureContext, type Proposal, propose } from './proposals.ts';
import { readTarget, type Target } from './target.ts';

export interface RoundParts {
  context: ControllerContext;
  reference: ObjectReference;
  history: History;
  /** The pods that a selector matches, and the keys of all the autoscalers that select any of them. */
  select(selector: string): { pods: Pod[]; claimants: string[] };
}

/** One look at one autoscaler, which may resize its target and ends with its new `status`. */
export class Round {
  status: HorizontalPodAutoscalerStatus;
  readonly #autoscaler: HorizontalPodAutoscaler;
  readonly #parts: RoundParts;
  readonly #now: number;

  constructor(autoscaler: HorizontalPodAutoscaler, parts: RoundParts) {
    this.status = autoscaler.status;
    this.#autoscaler = autoscaler;
    this.#parts = parts;
    this.#now = parts.context.clock.now();
  }

  async run(): Promise<void> {
    const { metadata, spec } = this.#autoscaler;
    const { context, history } = this.#parts;
    let target: Target;
    try {
      target = await readTarget(context.client, metadata.namespace ?? '', spec.scaleTargetRef);
    } catch (error) {
      this.#warn('FailedGetScale', messageOf(error));
      const message = `the HPA controller was unable to get the target's current scale: ${messageOf(error)}`;
      return this.#conclude('AbleToScale', false, 'FailedGetScale', message);
    }
    const able = "the HPA controller was able to get the target's current scale";
    this.#conclude('AbleToScale', true, 'SucceededGetScale', able);
    const current = target.scale.spec.replicas ?? 0;
    if (history.recommendations.length === 0) remember(history.recommendations, this.#now, current);
    this.status = { ...this.status, currentReplicas: current || undefined, currentMetrics: null };

    const { minReplicas = 1, maxReplicas } = spec;
    if (current === 0 && minReplicas !== 0) {
      this.status.desiredReplicas = 0;
      const why = 'scaling is disabled since the replica count of the target is zero';
      return this.#conclude('ScalingActive', false, 'ScalingDisabled', why);
    }
    if (current > maxReplicas)
      return this.#resize(target, maxReplicas, 'Current number of replicas above Spec.MaxReplicas');
    if (current < minReplicas)
      return this.#resize(target, minReplicas, 'Current number of replicas below Spec.MinReplicas');

    const proposal = await this.#highestProposal(target.scale).catch((error) =>
      this.#warn('FailedComputeMetricsReplicas', messageOf(error)),
    );
    if (!proposal) return;
    const found = `the HPA was able to successfully calculate a replica count from ${proposal.source}`;
    this.#conclude('ScalingActive', true, 'ValidMetricFound', found);
    const { replicas, verdicts } = applyBehavior({ spec, history, current, now: this.#now }, proposal.replicas);
    remember(history.recommendations, this.#now, proposal.replicas);
    for (const verdict of verdicts) this.#conclude(...verdict);
    if (replicas === current) this.status.desiredReplicas = current;
    else {
      const why = proposal.replicas < current ? 'All metrics below target' : `${proposal.source} above target`;
      await this.#resize(target, replicas, proposal.replicas === current ? '' : why);
    }
  }

  #podsOf({ status: { selector } }: Scale): Pod[] {
    if (!selector) {
      this.#warn('SelectorRequired', 'selector is required');
      this.#conclude('ScalingActive', false, 'InvalidSelector', "the HPA target's scale is missing a selector");
      throw new Error('selector is required');
    }
    let reason = 'InvalidSelector';
    try {
      const { pods, claimants } = this.#parts.select(selector);
      if (claimants.length < 2) return pods;
      reason = 'AmbiguousSelector';
      throw new Error(`pods by selector ${selector} are controlled by multiple HPAs: [${claimants.join(' ')}]`);
    } catch (error) {
      this.#warn(reason, messageOf(error));
      this.#conclude('ScalingActive', false, reason, messageOf(error));
      throw error;
    }
  }

  /** A metric that cannot be read forbids scaling down, but not up. */
  async #highestProposal(scale: Scale): Promise<Proposal> {
    const { metadata, spec } = this.#autoscaler;
    const metrics = new Metrics(this.#parts.context, metadata.namespace ?? '');
    const subject = { metrics, scale, pods: this.#podsOf(scale), now: this.#now, behavior: spec.behavior };
    const statuses: MetricStatus[] = [];
    const failures: { reason: string; context: string; message: string }[] = [];
    let highest: Proposal | undefined;
    for (const metric of spec.metrics ?? []) {
      const proposal = await propose(subject, metric).catch((error) => {
        const reason = `FailedGet${metric.type}Metric`;
        failures.push({ reason, context: failureContext(metric), message: messageOf(error) });
        this.#warn(reason, messageOf(error));
      });
      statuses.push(proposal?.status ?? { type: '' });
      if (proposal && (!highest?.replicas || proposal.replicas > highest.replicas)) highest = proposal;
    }
    this.status.currentMetrics = statuses;
    const [first] = failures;
    if (highest && (!first || highest.replicas >= (scale.spec.replicas ?? 0))) return highest;
    const { reason = '', context = '', message = '' } = first ?? {};
    this.#conclude('ScalingActive', false, reason, `the HPA was unable to compute the replica count: ${message}`);
    const count = `${failures.length} invalid out of ${statuses.length}`;
    throw new Error(`invalid metrics (${count}), first error is: ${context}: ${message}`);
  }

  async #resize({ scale, resize }: Target, replicas: number, why: string): Promise<void> {
    const { context, reference, history } = this.#parts;
    const change = `New size: ${replicas}; reason: ${why}`;
    try {
      await resize(replicas);
    } catch (error) {
      this.#warn('FailedRescale', `${change}; error: ${messageOf(error)}`);
      const message = `the HPA controller was unable to update the target scale: ${messageOf(error)}`;
      return this.#conclude('AbleToScale', false, 'FailedUpdateScale', message);
    }
    const message = `the HPA controller was able to update the target scale to ${replicas}`;
    this.#conclude('AbleToScale', true, 'SucceededRescale', message);
    context.events.normal(reference, 'SuccessfulRescale', change);
    remember(history.changes, this.#now, replicas - (scale.spec.replicas ?? 0));
    this.status = { ...this.status, desiredReplicas: replicas, lastScaleTime: formatTime(this.#now) };
  }

  #warn(reason: string, message: string): undefined {
    this.#parts.context.events.warning(this.#parts.reference, reason, message);
  }

  #conclude(...[type, holds, reason, message]: Verdict): void {
    const condition = { type, status: holds ? 'True' : 'False', reason, message };
    const dated = stamped(this.#autoscaler.status.conditions, condition, this.#now);
    this.status = { ...this.status, conditions: withCondition(this.status.conditions, dated) };
  }
}
