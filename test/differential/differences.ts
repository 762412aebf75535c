/** Each place where two JSON values differ, as a line. */
export function* differences(upstream, coracle, path = '') {
  if (typeof upstream === 'object' && typeof coracle === 'object' && upstream && coracle) {
    for (const key of new Set([...Object.keys(upstream), ...Object.keys(coracle)]))
      yield* differences(upstream[key], coracle[key], `${path}/${key}`);
  } else if (upstream !== coracle) {
    yield `${path}: upstream ${JSON.stringify(upstream)}, Coracle ${JSON.stringify(coracle)}`;
  }
}
