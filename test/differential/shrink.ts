// Makes a sequence smaller while it still shows a difference.

/** The path of each part of a value, the largest parts first. */
function* partsOf(value) {
  let level = [{ node: value, path: [] }];
  while (level.length) {
    const next = level.flatMap(({ node, path }) =>
      typeof node === 'object' && node
        ? Object.keys(node).map((key) => ({ node: node[key], path: [...path, key] }))
        : [],
    );
    yield* next.map(({ path }) => path);
    level = next;
  }
}

function without(value, path) {
  const copy = structuredClone(value);
  const parent = path.slice(0, -1).reduce((node, key) => node?.[key], copy);
  if (typeof parent !== 'object' || !parent || !Object.hasOwn(parent, path.at(-1))) return undefined;
  if (Array.isArray(parent)) parent.splice(Number(path.at(-1)), 1);
  else delete parent[path.at(-1)];
  return copy;
}

/**
 * Takes out steps, and then parts of the `body` of each step that is left, for as long as `stillDiffers(sequence)` holds.
 * It asks at most `budget` times.
 */
export async function shrink(sequence, stillDiffers, budget) {
  let best = sequence;
  let left = budget;
  const adopt = async (steps) => {
    const candidate = { ...best, steps };
    if (left-- <= 0 || !(await stillDiffers(candidate))) return false;
    best = candidate;
    return true;
  };
  for (let size = Math.max(1, best.steps.length >> 1); size >= 1; size >>= 1) {
    for (let at = best.steps.length - size; at >= 0; at -= size)
      if (best.steps.length > size) await adopt(best.steps.toSpliced(at, size));
  }
  for (let index = best.steps.length - 1; index >= 0; index--) {
    for (const path of [...partsOf(best.steps[index].body)]) {
      if (left <= 0) return best;
      const body = without(best.steps[index].body, path);
      if (body) await adopt(best.steps.with(index, { ...best.steps[index], body }));
    }
  }
  return best;
}
