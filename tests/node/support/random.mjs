// Seeded randomness. MANTLET_SEED shifts every seed, to explore cases beyond the fixed ones.

import { hash } from "node:crypto";

const FIRST_SEED = Number(process.env.MANTLET_SEED ?? 1);

export class Random {
  #seed;
  #draws = 0;

  constructor(seed) {
    this.#seed = seed;
  }

  /** An integer in [0, bound). Hashing keeps neighbouring seeds from starting alike. */
  below(bound) {
    return hash("sha256", `${this.#seed} ${this.#draws++}`, "buffer").readUInt32BE() % bound;
  }

  pick(choices) {
    return choices[this.below(choices.length)];
  }

  /** Between `least` and `most` results of `make`. */
  several(least, most, make) {
    return Array.from({ length: least + this.below(most - least + 1) }, () => make());
  }
}

/** Checks `property` on `count` seeds. A failure names its seed and shows the generated source. */
export async function forEachSeed(count, generate, property) {
  for (let seed = FIRST_SEED; seed < FIRST_SEED + count; seed++) {
    const source = generate(new Random(seed));
    try {
      await property(source);
    } catch (cause) {
      throw new Error(`Failed for MANTLET_SEED=${seed}:\n${source}`, { cause });
    }
  }
}
