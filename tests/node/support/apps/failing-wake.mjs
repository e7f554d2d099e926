// The driver throws when the engine's doorbell wakes it, and at no other time.

import { run } from "mantlet";

const now = performance.now.bind(performance);
performance.now = () => {
  if (/\bat ring\b/.test(new Error().stack)) throw new Error("no clock");
  return now();
};
process.on("uncaughtException", (error) => {
  console.log(error.message);
  process.exit(0);
});
await run({ source: "for (;;) await new Promise((resolve) => setTimeout(resolve, 20));" });
