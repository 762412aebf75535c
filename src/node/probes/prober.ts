import type { ContainerStatus, Probe } from '../../api/generated/core-v1.ts';
import type { Cancel, Clock } from '../../base/clock.ts';
import { messageOf } from '../../base/log.ts';
import type { Run } from '../../runtime/runtime.ts';
import { check, type Subject } from './checks.ts';

const KINDS = ['startup', 'readiness', 'liveness'] as const;
type Kind = (typeof KINDS)[number];

export interface ProberParts {
  clock: Clock;
  subject: Subject;
  run: Run;
  /** As it was last reported, perhaps by an earlier agent. */
  reported: ContainerStatus | undefined;
  warn(message: string): void;
  onChange(): void;
}

/** Probes one run of a container for as long as it lasts. */
export class Prober {
  readonly findings: Pick<Run, 'started' | 'ready' | 'failedProbe'>;
  readonly #parts: ProberParts;
  readonly #timers = new Map<Kind, Cancel>();

  constructor(parts: ProberParts) {
    const { subject, run, reported } = parts;
    const known = reported?.containerID === run.id ? reported : undefined;
    this.#parts = parts;
    this.findings = {
      started: !subject.container.startupProbe || !!known?.started,
      ready: !subject.container.readinessProbe || !!known?.ready,
    };
    this.#begin();
  }

  /** A container that is being stopped is not restarted, but can still become unready. */
  stop(kinds: readonly Kind[] = KINDS): void {
    for (const kind of kinds) {
      this.#timers.get(kind)?.();
      this.#timers.delete(kind);
    }
  }

  #begin(): void {
    const { subject, run, clock } = this.#parts;
    for (const kind of KINDS.filter((each) => (each === 'startup') !== this.findings.started)) {
      const probe = subject.container[`${kind}Probe`];
      if (probe) this.#repeat(kind, probe, run.startedAt + (probe.initialDelaySeconds ?? 0) * 1000 - clock.now());
    }
  }

  #repeat(kind: Kind, probe: Probe, firstAfterMs: number): void {
    const { clock, subject, warn } = this.#parts;
    const { periodSeconds = 10, successThreshold = 1, failureThreshold = 3 } = probe;
    const title = `${kind.charAt(0).toUpperCase()}${kind.slice(1)} probe`;
    /** Positive for successes in a row, and negative for failures. */
    let streak = 0;
    const attempt = async (): Promise<void> => {
      const began = clock.now();
      const [result] = await Promise.allSettled([check(subject, probe)]);
      if (!this.#timers.has(kind)) return;
      this.#timers.set(kind, clock.after(began + periodSeconds * 1000 - clock.now(), attempt));
      if (result.status === 'rejected')
        return warn(`${title} errored and resulted in unknown state: ${messageOf(result.reason)}`);
      if (result.value !== undefined) warn(`${title} failed: ${result.value}`);
      streak = result.value === undefined ? Math.max(streak, 0) + 1 : Math.min(streak, 0) - 1;
      if (streak >= successThreshold || -streak >= failureThreshold) this.#conclude(kind, streak > 0);
    };
    this.#timers.set(kind, clock.after(firstAfterMs, attempt));
  }

  #conclude(kind: Kind, isWell: boolean): void {
    if (kind === 'readiness') {
      if (this.findings.ready === isWell) return;
      this.findings.ready = isWell;
    } else if (!isWell) {
      this.findings.failedProbe = kind;
      this.stop([kind]);
    } else if (kind === 'startup') {
      this.findings.started = true;
      this.stop([kind]);
      this.#begin();
    } else return;
    this.#parts.onChange();
  }
}
