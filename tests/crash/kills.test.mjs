import assert from "node:assert/strict";
import { test } from "node:test";
import { inspect } from "node:util";
import { startReceiver } from "../server/webhooks/support.mjs";
import { ordeal } from "./ordeal.mjs";

const KILLS = Number(process.env.KILLS ?? 30);
const SEED = process.env.SEED ?? "1";
// A short test may by chance miss some case, and then goes on until it has met them all.
const MOST_EXTRA_KILLS = 150;

assert.ok(Number.isInteger(KILLS) && KILLS > 0, "KILLS must be a whole number above 0.");

const unmet = (tally) => Object.keys(tally).filter((name) => tally[name] === 0);

test(`${KILLS} kills lose nothing and pay nothing twice (SEED=${SEED})`, async (t) => {
  const receiver = await startReceiver();
  const { faults, tally } = await ordeal({
    seed: SEED,
    config: { webhooks: [receiver.hook] },
    receiver,
    isEnough: ({ kills, tally }) =>
      kills >= KILLS + MOST_EXTRA_KILLS || (kills >= KILLS && unmet(tally()).length === 0),
  });
  t.diagnostic(JSON.stringify(tally));
  const first = inspect(faults.slice(0, 10), { depth: 8 });
  assert.equal(faults.length, 0, `${faults.length} faults, which begin with ${first}`);
  assert.deepEqual(unmet(tally), [], "The test did not meet these cases.");
});

test("the same test finds double payments if a tool is wrongly declared idempotent", async () => {
  const { faults } = await ordeal({
    seed: SEED,
    config: {
      tools: { "bank.transfer": { idempotent: true }, "bank.payout": { idempotent: true } },
    },
    isEnough: ({ kills, bank }) =>
      kills >= MOST_EXTRA_KILLS || bank.refs.some((ref) => bank.paymentsFor(ref).length > 1),
  });
  const kinds = new Set(faults.map(({ fault }) => fault));
  for (const kind of ["paid twice", "a request is not accounted for"]) {
    assert.ok(kinds.has(kind), `"${kind}" is not among ${inspect(kinds)}.`);
  }
});
