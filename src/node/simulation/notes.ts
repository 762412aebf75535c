import type { Rule } from '../../runtime/simulated/outcome.ts';

const MAX_NAMED = 10;

/** What a user must know so as not to trust a simulation too far. It outlasts the pods, which Helm deletes, and restores. */
export class SimulationNotes {
  /** By the description of each rule that the cluster has had: whether it has matched a pod. */
  readonly #rules = new Map<string, boolean>();
  readonly #tests = new Set<string>();
  #hasMoreTests = false;
  /** Why an object could not be created, by its name. */
  readonly failures = new Map<string, string>();

  expect(rules: readonly Rule[]): void {
    for (const { description } of rules) this.#rules.set(description, this.#rules.get(description) ?? false);
  }

  hasMatched({ description }: Rule): boolean {
    return this.#rules.get(description) ?? false;
  }

  matched({ description }: Rule): void {
    this.#rules.set(description, true);
  }

  simulatedTest(podKey: string): void {
    if (this.#tests.size < MAX_NAMED) this.#tests.add(podKey);
    else this.#hasMoreTests ||= !this.#tests.has(podKey);
  }

  lines(): string[] {
    const tests = [...this.#tests, ...(this.#hasMoreTests ? ['more'] : [])].join(', ');
    return [
      ...(tests
        ? [`these pods were only simulated, so their commands did not run and nothing was tested: ${tests}`]
        : []),
      ...[...this.#rules].flatMap(([description, hasMatched]) => (hasMatched ? [] : `${description} matched no pod`)),
      ...[...this.failures.values()].slice(0, MAX_NAMED),
    ];
  }
}
