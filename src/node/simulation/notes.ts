import type { Rule } from '../../runtime/simulated/outcome.ts';

const MAX_NAMED = 10;

/** What has happened in one span of a cluster's life. */
class Period {
  /** The descriptions of its rules. */
  rules = new Set<string>();
  readonly tests = new Set<string>();
  hasMoreTests = false;
  /** Why an object could not be created, by its name. */
  readonly failures = new Map<string, string>();
}

/** What a user must know so as not to trust a simulation too far. It outlasts the pods, which Helm deletes, and restores. */
export class SimulationNotes {
  readonly #matched = new Set<string>();
  readonly #periods = { life: new Period(), sinceRestore: new Period() };

  /** `rules` are all that are in force. */
  expect(rules: readonly Rule[]): void {
    const { life, sinceRestore } = this.#periods;
    sinceRestore.rules = new Set(rules.map(({ description }) => description));
    for (const description of sinceRestore.rules) life.rules.add(description);
  }

  hasMatched({ description }: Rule): boolean {
    return this.#matched.has(description);
  }

  matched({ description }: Rule): void {
    this.#matched.add(description);
  }

  simulatedTest(podKey: string): void {
    for (const period of Object.values(this.#periods)) {
      if (period.tests.size < MAX_NAMED) period.tests.add(podKey);
      else period.hasMoreTests ||= !period.tests.has(podKey);
    }
  }

  created(subject: string): void {
    for (const { failures } of Object.values(this.#periods)) failures.delete(subject);
  }

  couldNotCreate(subject: string, message: string): void {
    for (const { failures } of Object.values(this.#periods)) failures.set(subject, message);
  }

  restored(): void {
    this.#periods.sinceRestore = Object.assign(new Period(), { rules: this.#periods.sinceRestore.rules });
  }

  /** For a start that has failed, in which no rule has had its chance. */
  forgetRules(): void {
    this.#periods.life.rules.clear();
  }

  lines(period: 'life' | 'sinceRestore'): string[] {
    const { rules, tests, hasMoreTests, failures } = this.#periods[period];
    const names = [...tests, ...(hasMoreTests ? ['more'] : [])].join(', ');
    return [
      ...(names
        ? [`these pods were only simulated, so their commands did not run and nothing was tested: ${names}`]
        : []),
      ...[...rules].flatMap((description) => (this.#matched.has(description) ? [] : `${description} matched no pod`)),
      ...[...failures.values()].slice(0, MAX_NAMED),
    ];
  }
}
