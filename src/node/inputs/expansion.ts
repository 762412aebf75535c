// References to variables, as `$(NAME)`, and the limit on what they may come to.
export type Variables = Map<string, string>;

/** Linux starts no program whose arguments and environment are larger, whatever its stack may be. */
const MAX_BYTES = 6 * 2 ** 20;
/** Each string also takes a pointer and a terminator. */
const BYTES_PER_STRING = 9;

/** What is left for one container's environment and arguments. Values that refer to each other can double at each step. */
export class ExpansionBudget {
  #left = MAX_BYTES;

  /** Counts a part of a string, and returns it. */
  take(text: string): string {
    this.#left -= Buffer.byteLength(text);
    if (this.#left >= 0) return text;
    throw new Error(`the container's environment and arguments come to more than ${MAX_BYTES / 2 ** 20} MiB`);
  }

  takeWhole(text: string): string {
    this.#left -= BYTES_PER_STRING;
    return this.take(text);
  }
}

/** Replaces each reference with what `resolve` gives. `$$` is a plain dollar. */
export function substitute(text: string, resolve: (name: string) => string | undefined): string {
  // No reference ends after the last bracket, and searching for one from each `$(` there would take quadratic time.
  const end = text.lastIndexOf(')') + 1;
  const head = text
    .slice(0, end)
    .replace(/\$\$|\$\(([^)]*)\)/g, (whole, name) => (name === undefined ? '$' : (resolve(name) ?? whole)));
  return head + text.slice(end).replaceAll('$$', '$');
}

/** Replaces `$(NAME)` where there is such a variable. Throws before it builds more than is allowed. */
export function expand(text: string, variables: Variables, budget: ExpansionBudget): string {
  return substitute(budget.takeWhole(text), (name) => {
    const value = variables.get(name);
    return value && budget.take(value);
  });
}
