/** Set LIBRARY_TEST_SEED to try other generated cases. */
export const SEED = Number(process.env.LIBRARY_TEST_SEED ?? 1);

/** A seeded generator. It is self-contained, so its source text also works in the guest. */
export function createRandom(seed) {
  let state = seed;
  const below = (limit) => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return Math.floor((state / 2 ** 32) * limit);
  };
  const pick = (choices) => choices[below(choices.length)];
  const list = (length, create) => Array.from({ length }, create);
  return {
    below,
    pick,
    list,
    /** Joins up to `most` of the pieces. */
    text: (pieces, most) => list(below(most + 1), () => pick(pieces)).join(""),
    /** Gives each name one of its choices, or with odds of 2 in 3 leaves it out. */
    options(choicesByName) {
      const kept = Object.entries(choicesByName).filter(() => below(3) === 0);
      return Object.fromEntries(kept.map(([name, choices]) => [name, pick(choices)]));
    },
  };
}
