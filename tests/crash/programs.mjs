// The programs that the crash test runs, and the policy that they run under.

export const NEEDS_APPROVAL_ABOVE = 8000;
export const DENIED_ABOVE = 9400;
/** How many of the orders that name one `pool` are let through. */
export const RATION = 5;

const above = (cents) => ({ "arguments.cents": { greaterThan: cents } });

export const policy = {
  rules: [
    { id: "too-large", effect: "deny", when: above(DENIED_ABOVE) },
    { id: "large", effect: "require_approval", when: above(NEEDS_APPROVAL_ABOVE), approval: {} },
  ],
  runtime: {
    quotas: [
      {
        id: "ration",
        metric: "calls",
        limit: RATION,
        windowSeconds: 86_400,
        scope: ["session"],
        when: { "arguments.pool": { exists: true } },
      },
    ],
  },
};

// `chance` notes what no model could predict. The model is given those notes, so a replay that
// drew anything else than the bank was sent disagrees with it.
const PRELUDE = `
  const chances = {...input.chances};
  const chance = (name, value) => (chances[name] ??= value);
  const sleep = (ms) => new Promise((done) => setTimeout(done, ms));
  const outcomes = {};
  async function pay(step, changes) {
    const {tool, cents} = input.steps[step];
    try {
      outcomes[step] = await bank[tool]({ref: input.job + "/" + step, cents, ...changes});
    } catch (error) {
      outcomes[step] = {error: error.code};
    }
    return outcomes[step].receipt ?? 0;
  }`;

const SHAPES = {
  sequence: `
    for (const step of input.steps.keys()) await pay(step);`,
  together: `
    await Promise.all(input.steps.map((_, step) => pay(step)));`,
  chain: `
    let receipt = 1;
    for (const step of input.steps.keys()) receipt = await pay(step, {cents: receipt % 10000});`,
  branches: `
    const branch = async (first) => pay(first + 1, {memo: await pay(first)});
    await Promise.all([branch(0), branch(2)]);`,
  timers: `
    await Promise.all(input.steps.map(async (_, step) => {
      await sleep(step * 15);
      await pay(step, {memo: chance("woke " + step, Date.now())});
    }));`,
  dice: `
    for (const step of input.steps.keys()) {
      const cents = chance("cents " + step, Math.floor(Math.random() * 10000));
      await pay(step, {cents, memo: chance("time " + step, Date.now())});
    }`,
  race: `
    const runners = [pay(0).then(() => "first"), pay(1).then(() => "second")];
    const winner = await Promise.race([...runners, sleep(20).then(() => "timer")]);
    await pay(2, {memo: chance("winner", winner)});
    await Promise.all(runners);`,
};

/** The body of a `POST /v1/runs`. */
export function newProgram(job, random) {
  const shape = random.pick(Object.keys(SHAPES));
  const steps = random.several(4, 5, () => ({
    tool: random.pick(["transfer", "payout"]),
    cents: random.below(10_000),
  }));
  return {
    source: `${PRELUDE}${SHAPES[shape]}\nreturn {chances, outcomes};`,
    input: { job, steps },
    metadata: { job, shape },
  };
}

/** One whose three transfers draw on the quota of `pool`. */
export function newRationedProgram(job, pool) {
  const body = "await Promise.all(input.steps.map((_, step) => pay(step, {pool: input.pool})));";
  return {
    source: `${PRELUDE}\n${body}\nreturn {chances, outcomes};`,
    input: { job, pool, steps: Array(3).fill({ tool: "transfer", cents: 100 }) },
    context: { session: { id: pool } },
    metadata: { job, shape: "rationed" },
  };
}
