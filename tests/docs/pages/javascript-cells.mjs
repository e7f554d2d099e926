import assert from "node:assert/strict";
import { SALES } from "../props.mjs";

const UNSAVABLE = `const next = ((count) => () => count++)(0);
  const jobs = { name: "nightly", done: Promise.resolve() };`;

export default async (stage) => {
  await stage.sh("mantlet sandbox create --name box --language javascript");
  function execute(code) {
    stage.write({ "sales.csv": SALES, "cell.js": code });
    return stage.mantlet("sandbox exec box cell.js --file sales.csv");
  }
  return {
    "fs.readFileSync": async ({ text }) => {
      assert.equal((await execute(text)).result["text/plain"], "7");
      const north = await stage.sh("mantlet sandbox download box north.json -");
      assert.equal(JSON.parse(north).length, 2);
    },
    "These were not kept": async ({ text }) => {
      await execute(UNSAVABLE);
      await stage.sh("mantlet sandbox hibernate box");
      const { notices } = await execute("1");
      assert.equal(notices[0].message, text.trimEnd());
    },
  };
};
