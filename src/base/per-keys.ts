/** A step of a tree in which each path is a sequence of keys. The first way on is kept apart, to save a lookup. */
interface Step<V> {
  key: string | undefined;
  next: Step<V> | undefined;
  others: Map<string, Step<V>> | undefined;
  result: V | undefined;
}

const MAX_STEPS = 500;
const MAX_KEY = 64;

const blank = <V>(): Step<V> => ({ key: undefined, next: undefined, others: undefined, result: undefined });

/**
 * Remembers one result for each sequence of keys that objects come with. Most structs use few of their fields, and use
 * them in few ways, so what to do with one need seldom be worked out.
 */
export function perKeys<V>(compute: (keys: string[]) => V): (object: object) => V {
  let root = blank<V>();
  let steps = 0;

  function branch(from: Step<V>, key: string): Step<V> | undefined {
    if (key.length > MAX_KEY) return undefined;
    if (++steps > MAX_STEPS) {
      root = blank();
      steps = 0;
      return undefined;
    }
    const next = blank<V>();
    if (from.next) from.others = (from.others ?? new Map()).set(key, next);
    else {
      from.key = key;
      from.next = next;
    }
    return next;
  }

  return (object) => {
    let step: Step<V> | undefined = root;
    for (const key in object) {
      step = step.key === key ? step.next : (step.others?.get(key) ?? branch(step, key));
      if (!step) return compute(Object.keys(object));
    }
    step.result ??= compute(Object.keys(object));
    return step.result;
  };
}
