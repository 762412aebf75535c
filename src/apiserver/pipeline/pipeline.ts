import type { ApiCall } from './call.ts';

/** One step. It refuses a call by throwing, holds it by returning a promise, and cleans up in `call.onEnd`. */
export type Filter = (call: ApiCall) => Promise<unknown> | undefined;

/** The steps that every request takes before its handler. */
export class Pipeline {
  #filters: readonly Filter[] = [];

  /** Adds steps after those that are there. Returns the function that takes them out again. */
  use(...filters: Filter[]): () => void {
    this.#filters = [...this.#filters, ...filters];
    return () => {
      this.#filters = this.#filters.filter((each) => !filters.includes(each));
    };
  }

  /** Unless a step holds the call, `handle` begins before this returns. */
  async run<T>(call: ApiCall, handle: (call: ApiCall) => T | Promise<T>): Promise<T> {
    try {
      for (const filter of this.#filters) {
        const holding = filter(call);
        if (holding) await holding;
      }
      const answer = await handle(call);
      if (call.substitute && !call.http) throw call.substitute;
      call.answer = answer;
      return answer;
    } catch (error) {
      call.failure = { error };
      throw error;
    } finally {
      call.end();
    }
  }
}
