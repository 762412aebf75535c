/** Random choices that follow from a seed. */
export function dice(seed) {
  let state = Math.imul(seed + 1, 0x9e3779b1) || 1;
  const next = () => {
    state ^= state << 13;
    state ^= state >>> 17;
    state ^= state << 5;
    return (state >>> 0) / 2 ** 32;
  };
  const chance = (probability) => next() < probability;
  const pick = (...choices) => choices[Math.floor(next() * choices.length)];
  const some = (items) =>
    [...items]
      .filter(() => chance(0.5))
      .map((item) => [next(), item])
      .sort((a, b) => a[0] - b[0])
      .map(([, item]) => item);
  /** Usually absent, and now and then null. */
  const maybe = (value, probability = 0.35) => (chance(probability) ? (chance(0.06) ? null : value) : undefined);
  const map = (keys = 'abc') =>
    Object.fromEntries(some(keys).map((key) => [key, chance(0.05) ? null : pick('1', '2')]));
  return { next, chance, pick, some, maybe, map };
}
