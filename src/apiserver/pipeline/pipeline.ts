import type { User } from '../../api/object.ts';
import type { Action } from '../../registry/authorizer.ts';
import type { ApiCall } from './call.ts';

/** One step. It refuses a call by throwing, holds it by returning a promise, and cleans up in `call.onEnd`. */
export type Filter = (call: ApiCall) => Promise<unknown> | undefined;

/** Hears of calls, and cannot affect them. */
export interface CallObserver {
  /** For the call's own action, and for each further permission that it turns out to need. */
  authorized?(user: User, action: Action, isAllowed: boolean): void;
  ended?(call: ApiCall): void;
}

/** The steps that every request takes before its handler. */
export class Pipeline {
  #filters: readonly Filter[] = [];
  readonly #observers: CallObserver[] = [];

  observe(observer: CallObserver): void {
    this.#observers.push(observer);
  }

  noteAuthorization(user: User, action: Action, isAllowed: boolean): void {
    for (const observer of this.#observers) observer.authorized?.(user, action, isAllowed);
  }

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
      for (const observer of this.#observers) observer.ended?.(call);
    }
  }
}
