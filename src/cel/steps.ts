import type { Meter } from './meter.ts';
import { Failure, fail, isList, Mapping, typeNameOf, type Value } from './values.ts';

/** The values of the declared variables. */
export type Variables = (name: string) => Value | undefined;

/** The state of one evaluation. */
export interface Frame {
  meter: Meter;
  variable: Variables;
  /** The variables of the loops that are running, outermost first. */
  locals: (Value | Failure)[];
}

export type Step = (frame: Frame) => Value;

/** Throwing is slow in JavaScript. */
const FAILURE_WORK = 100;

export function attempt(step: Step, frame: Frame): Value | Failure {
  try {
    return step(frame);
  } catch (error) {
    if (!(error instanceof Failure)) throw error;
    frame.meter.work(FAILURE_WORK);
    return error;
  }
}

/** `||` if `decisive` is true and `&&` if not. Either side can decide the result, even when the other fails. */
export function logical(decisive: boolean, left: Step, right: Step): Step {
  return (frame) => {
    frame.meter.work(1);
    const first = attempt(left, frame);
    if (first === decisive) return decisive;
    const second = attempt(right, frame);
    if (second === decisive) return decisive;
    const odd = typeof first === 'boolean' ? second : first;
    if (typeof odd === 'boolean') return odd;
    throw odd instanceof Failure ? odd : new Failure('no such overload');
  };
}

const goName = (value: Value): string =>
  typeNameOf(value)
    .replace(/_type$/, '')
    .replace(/^./, (first) => first.toUpperCase());

type LoopParts = Record<'range' | 'initial' | 'condition' | 'step' | 'result', Step>;

/** The accumulator is kept in `slot`, and the one or two variables after it. */
export function loopStep({ range, initial, condition, step, result }: LoopParts, slot: number, pairs: boolean): Step {
  return (frame) => {
    const { locals, meter } = frame;
    const source = range(frame);
    const map = source instanceof Mapping ? source : undefined;
    const items = map?.keys() ?? source;
    if (!isList(items)) return fail(`got 'types.${goName(source)}', expected iterable type`);
    if (map) meter.work(items.length);
    locals[slot] = attempt(initial, frame);
    for (let index = 0; index < items.length; index++) {
      meter.work(4);
      const item = items[index] as Value;
      locals[slot + 1] = pairs && !map ? BigInt(index) : item;
      if (pairs) locals[slot + 2] = map ? (map.get(item) as Value) : item;
      if (condition(frame) === false) break;
      locals[slot] = attempt(step, frame);
    }
    return result(frame);
  };
}
