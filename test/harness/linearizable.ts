// Checks a history of one register with compare-and-swap, by searching for an order that explains every answer.
// An operation is `{ began, ended, read }` or `{ began, ended, from, to, outcome }`, where the outcome is `done`,
// `refused` or `unknown`. Values are written only once. One whose outcome is unknown may take effect at any later time.

export function isLinearizable(initial, history) {
  const seen = new Set(history.flatMap(({ read, from }) => [read, from]));
  const operations = history
    // One that nobody saw can still explain a refusal, so it is kept, but need not happen.
    .map((each) => (each.outcome === 'unknown' ? { ...each, ended: Infinity, isOptional: !seen.has(each.to) } : each))
    .sort((a, b) => a.began - b.began);
  const step = (value, { read, from, to, outcome }) => {
    if (!outcome) return read === value ? value : undefined;
    if (outcome === 'refused') return from === value ? undefined : value;
    return from === value ? to : undefined;
  };
  const tried = new Set();
  // A state is the value, how many operations have been looked at, and those of them that are still to be placed.
  for (const stack = [[initial, 0, []]]; stack.length > 0; ) {
    let [value, next, open] = stack.pop();
    const horizon = () => Math.min(...open.map((index) => operations[index].ended));
    while (next < operations.length && operations[next].began <= horizon()) open = [...open, next++];
    if (next === operations.length && open.every((index) => operations[index].isOptional)) return true;
    const key = `${value} ${next} ${open}`;
    if (tried.has(key)) continue;
    tried.add(key);
    for (const index of open) {
      const after = operations[index].began <= horizon() ? step(value, operations[index]) : undefined;
      if (after !== undefined) stack.push([after, next, open.filter((other) => other !== index)]);
    }
  }
  return false;
}
