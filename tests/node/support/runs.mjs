// Shorthands for running a program and looking at how it ended.

import assert from "node:assert/strict";
import { createRunner, getHostFunctionContext } from "mantlet";

export const SECRET = "a secret for tests, at least 32 bytes long";
export const KiB = 1024;
export const MiB = 1024 * KiB;

export const runner = createRunner({ continuationSecret: SECRET });

/** The value of a program that must complete. `input` is any run input, plus `runner`. */
export async function resultOf(source, { runner: chosen = runner, ...input } = {}) {
  const result = await chosen.run({ source, ...input });
  assert.equal(result.status, "completed");
  return result.value;
}

/** The result of a program that must be interrupted. */
export async function suspensionOf(source, { runner: chosen = runner, ...input } = {}) {
  const result = await chosen.run({ source, ...input });
  assert.equal(result.status, "interrupted");
  return result;
}

/** The error of a program that must fail. */
export async function failureOf(source, { runner: chosen = runner, ...input } = {}) {
  let result;
  try {
    result = await chosen.run({ source, ...input });
  } catch (error) {
    return error;
  }
  assert.fail(`The run should have failed, but it was ${result.status}.`);
}

/** What the program itself sees when `statement` throws; undefined if it does not. */
export function caughtBy(statement, input) {
  const source = `try {
    ${statement};
  } catch (error) {
    return { name: error.name, message: error.message, code: error.code };
  }`;
  return resultOf(source, input);
}

/** The input that resumes `suspension`, giving every pending interruption the same answer. */
export function answering(suspension, value) {
  return {
    continuation: suspension.continuation,
    resolutions: suspension.interruptions.map(({ id }) => ({ interruptionId: id, value })),
  };
}

/** A host function that interrupts with its argument, and returns the answer on resume. */
export function ask(question) {
  const { resume, interrupt } = getHostFunctionContext();
  return resume ? resume.resolution : interrupt(question);
}

export async function assertNextRunWorks() {
  assert.equal(await resultOf("return 6 * 7;"), 42);
}

/** The line of the first frame in the user's program. */
export function lineOf(error) {
  const frame = /run\.js:(\d+)/.exec(error.stack);
  assert.ok(frame, `No frame of the program in:\n${error.stack}`);
  return Number(frame[1]);
}
