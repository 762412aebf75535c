// Work that users can make as costly as they like: CEL and regular expressions. It starts on the main thread, and if it
// proves heavy starts again on a thread of its own, so that other requests go on.

import { setImmediate as nextTurn } from 'node:timers/promises';
import { type ReleaseData, releaseData } from '../../api/release.ts';
import { Check } from '../../api/validation/check.ts';
import { within } from '../../base/effort.ts';
import { lazy } from '../../base/lazy.ts';
import type { RequestContext } from '../resource.ts';

/** Some tens of milliseconds. No CRD that we know of needs as much, to install or to validate an object. */
const ALLOWANCE = 200_000;

/** Answers a task's questions from the main thread's state. Questions and answers must be plain data. */
export type Ask = (...question: never[]) => unknown;

/** A pure function from plain data to plain data. Each must be listed in `cluster/task-thread.ts`. */
export interface Task<Input, Output, A extends Ask | undefined = undefined> {
  name: string;
  load(): Promise<(input: Input, ask: A, release: ReleaseData) => Output>;
}

let sinceLastTurn = 0;

export async function perform<Input, Output, A extends Ask | undefined>(
  task: Task<Input, Output, A>,
  input: Input,
  { signal, release }: Pick<RequestContext, 'signal' | 'release'>,
  ask: A,
): Promise<Output> {
  const run = await task.load();
  // Many light tasks in a row are as bad as a heavy one.
  if (sinceLastTurn > ALLOWANCE) {
    sinceLastTurn = 0;
    await nextTurn();
  }
  const { spent, result } = within(ALLOWANCE, () => run(input, ask, release));
  sinceLastTurn += spent;
  if (result) return result.value;
  return (await import('./thread.ts')).onThread(
    { name: task.name, input, release: releaseData(release) },
    signal,
    ask,
  ) as Promise<Output>;
}

export type Validate<Input> = (input: Input, at: Check, warn: (text: string) => void, release: ReleaseData) => void;
export type TaskContext = Pick<RequestContext, 'signal' | 'release' | 'warn'>;

/** A task that reports problems at a position, as any other validation does. */
export function validationTask<Input>(name: string, load: () => Promise<Validate<Input>>) {
  const task = {
    name,
    load: lazy(async () => {
      const validate = await load();
      return ([input, path]: [Input, string], _: undefined, release: ReleaseData) => {
        const at = new Check(undefined, path);
        const warnings = [] as string[];
        validate(input, at, (text) => warnings.push(text), release);
        return { causes: at.causes, warnings };
      };
    }),
    async validate(input: Input, at: Check, context: TaskContext): Promise<void> {
      const { causes, warnings } = await perform(task, [input, at.path] as [Input, string], context, undefined);
      for (const cause of causes) at.causes.push(cause);
      for (const warning of warnings) context.warn(warning);
    },
  };
  return task;
}
