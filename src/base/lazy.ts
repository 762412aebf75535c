/** Calls `make` on first use only. */
export function lazy<T>(make: () => T): () => T {
  let made: { value: T } | undefined;
  return () => {
    made ??= { value: make() };
    return made.value;
  };
}

/** Remembers one result for each immutable object, for as long as the object lives. */
export function perObject<K extends object, V>(compute: (key: K) => V): (key: K) => V {
  const results = new WeakMap<K, V>();
  return (key) => {
    let result = results.get(key);
    if (result === undefined) {
      result = compute(key);
      results.set(key, result);
    }
    return result;
  };
}

const MAX_TEXTS = 500;
const MAX_TEXT = 256;

/** Remembers a pure function's results for the short texts that keep coming back. The results must not be modified. */
export function perText<V>(compute: (text: string) => V): (text: string) => V {
  const results = new Map<string, V>();
  return (text) => {
    let result = results.get(text);
    if (result === undefined) {
      result = compute(text);
      if (results.size === MAX_TEXTS) results.clear();
      if (text.length <= MAX_TEXT) results.set(text, result);
    }
    return result;
  };
}
