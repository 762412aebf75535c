/** Makes a function that picks one of its arguments, in a sequence that the seed decides. */
export function dice(seed) {
  let state = seed;
  return (...choices) => {
    state = (state * 48_271) % (2 ** 31 - 1);
    return choices[state % choices.length];
  };
}
