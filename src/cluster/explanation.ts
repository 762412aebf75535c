import { messageOf, printable } from '../base/log.ts';
import type { ExplainOptions } from '../history/explain.ts';
import type { HistorySources } from '../history/history.ts';
import type { SimulationNotes } from '../node/simulation/notes.ts';

export const EXPLANATION_HEADING = 'What the cluster saw';

/** Explains failures by what has happened since the cluster was ready, or was last restored. */
export class Explainer {
  /** Each gives the words for a `waitFor` that has not ended. */
  readonly waits = new Set<() => string[]>();
  readonly #sources: HistorySources;
  readonly #notes: SimulationNotes;
  #from = { id: 0, time: -Infinity };

  constructor(sources: HistorySources, notes: SimulationNotes) {
    this.#notes = notes;
    this.#sources = sources;
  }

  beginAfresh(): void {
    this.#from = { id: this.#sources.recorder.last, time: this.#sources.clock.now() };
  }

  /** It never rejects, since that would hide the failure which it is to explain. */
  async lines(options: Omit<ExplainOptions, 'from'> = {}): Promise<string[]> {
    try {
      const waiting = options.object ? [] : [...this.waits].slice(0, 2).flatMap((describe) => describe());
      const { explain } = await import('../history/explain.ts');
      const notes = this.#notes.lines('sinceRestore').map((line) => `  ${printable(line)}`);
      const lines = [
        ...waiting,
        ...(await explain(this.#sources, { ...options, from: this.#from })),
        ...(notes.length ? ['Simulation:', ...notes] : []),
      ];
      return lines.length ? [`${EXPLANATION_HEADING}:`, ...lines.map((line) => `  ${line}`)] : [];
    } catch (error) {
      return [`${EXPLANATION_HEADING} could not be read: ${messageOf(error)}`];
    }
  }
}
