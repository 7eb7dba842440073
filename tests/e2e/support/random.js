// Repeatable randomness for generated tests.

/** The same seed gives the same choices. GALLEY_SEED replaces the seed; put `seed` in messages. */
export function seededRandom(usualSeed) {
  const seed = Number(process.env.GALLEY_SEED ?? usualSeed);
  let counter = seed;

  /** In [0, 1): a Weyl sequence through MurmurHash3's finalizer. */
  function next() {
    counter = (counter + 0x9e3779b9) | 0;
    let bits = Math.imul(counter ^ (counter >>> 16), 0x85ebca6b);
    bits = Math.imul(bits ^ (bits >>> 13), 0xc2b2ae35);
    return ((bits ^ (bits >>> 16)) >>> 0) / 2 ** 32;
  }

  /** From `low` to `high`, both included. */
  const int = (low, high) => low + Math.floor(next() * (high - low + 1));

  return {
    seed,
    next,
    int,
    chance: (probability) => next() < probability,
    pick: (items) => items[int(0, items.length - 1)],
    shuffle: (items) =>
      items
        .map((item) => [next(), item])
        .sort(([a], [b]) => a - b)
        .map(([, item]) => item),
  };
}
