import assert from "node:assert/strict";
import { test } from "node:test";
import { getHostFunctionContext } from "mantlet";
import { answering, resultOf, suspensionOf } from "./support/runs.mjs";

test("a call waits for a sign-in, asks again if none happened, and then goes on", async () => {
  const signIn = { kind: "auth", url: "https://crm.example/sign-in" };
  let isSignedIn = false;
  function contacts() {
    return isSignedIn ? ["Ada"] : getHostFunctionContext().interrupt(signIn);
  }
  const source = "return await crm.contacts();";
  const input = { hostFunctions: { crm: { contacts } } };

  const first = await suspensionOf(source, input);
  assert.deepEqual(first.interruptions[0].payload, signIn);
  const second = await suspensionOf(source, { ...input, ...answering(first, true) });
  assert.deepEqual(second.interruptions, first.interruptions);

  isSignedIn = true;
  assert.deepEqual(await resultOf(source, { ...input, ...answering(second, true) }), ["Ada"]);
});
