// Generates programs that mix host calls, failures, concurrency, values and types. Each adds what
// it sees to `trace`, and returns that. Every call's first argument is a key that no other has.

import { generateValue } from "./generate-value.mjs";

const PRELUDE = `
const trace: unknown[] = [];
const see = <T,>(value: T): T => (trace.push(value), value);
const describe = (error: any) => [error.name, error.message, error.code];`;

class Generator {
  #random;
  #calls = 0;

  constructor(random) {
    this.#random = random;
  }

  key() {
    return `"call ${++this.#calls}"`;
  }

  value() {
    return generateValue(this.#random, this.#random.below(3));
  }

  call(name = this.#random.pick(["get", "get", "approve"])) {
    return `api.${name}(${this.key()}, ${this.value()})`;
  }

  failingCall() {
    return this.call(this.#random.pick(["fail", "deny", "missing"]));
  }

  calls(make = () => this.call()) {
    return this.#random.several(2, 3, make).join(", ");
  }

  /** Statements that mean the same on Run SDK. */
  portable() {
    return [
      () => `see(await ${this.call()});`,
      () => `see(${this.value()});`,
      // Run SDK's blocking calls replace lone surrogates.
      () => `see(sync.get(${this.key()}, ${this.value().replaceAll(/\\ud[89a-f]\w\w/g, "?")}));`,
      () => `see(await Promise.all([${this.calls()}]));`,
      () => `try { await ${this.failingCall()}; } catch (error) { see(describe(error)); }`,
      () => `try { await ${this.call()}; } finally { see(await ${this.call()}); }`,
      () => `see(await ${this.failingCall()}.catch(describe));`,
      () => `for (const i of [1, 2]) see(await api.get(${this.key()} + i, trace.length));`,
      () => `{ const a = ${this.call()}, b = ${this.call()}; see([await b, await a]); }`,
      () => `if (trace.length % 2) see(await ${this.call()}); else see("even" as string);`,
    ];
  }

  /** Statements whose outcome depends on timing or chance, which they show to the host in a call. */
  unpredictable() {
    const ms = () => this.#random.below(4);
    const sleep = () => `new Promise((resolve) => setTimeout(resolve, ${ms()}, "timer"))`;
    const slowCall = () => `api.slow(${this.key()}, ${ms()})`;
    const contender = () => this.#random.pick([sleep, slowCall, slowCall])();
    const witnessed = (expression) => `see(await api.witness(${this.key()}, ${expression}));`;
    return [
      () => witnessed("[Date.now(), Math.random(), crypto.randomUUID(), new Date()]"),
      () => witnessed(`await Promise.race([${this.calls(contender)}])`),
      () => `{
        const order = [];
        const note = async (work, i) => order.push([await work, i, Date.now(), Math.random()]);
        await Promise.all([${this.calls(contender)}].map(note));
        ${witnessed("order")}
      }`,
      () => `{
        let ticks = 0;
        const timer = setInterval(() => ticks++, 1);
        await ${slowCall()};
        clearInterval(timer);
        ${witnessed("ticks")}
      }`,
    ];
  }

  /** Statements that only Mantlet runs, and that always end the same way. */
  extended() {
    return [
      () => `await new Promise((resolve) => setTimeout(resolve, ${this.#random.below(3)}));`,
      () => `console.log(${this.key()}, trace.length);`,
    ];
  }

  ending() {
    const throwing = [
      `await ${this.failingCall()};`,
      "throw new RangeError(String(trace.length));",
    ];
    return this.#random.below(5) === 0 ? this.#random.pick(throwing) : "return trace;";
  }

  program(kinds, ending = this.ending()) {
    const statements = this.#random.several(3, 7, () => this.#random.pick(kinds)());
    return [PRELUDE, ...statements, ending].join("\n");
  }
}

export function generatePortableProgram(random) {
  const generator = new Generator(random);
  return generator.program(generator.portable());
}

export function generatePredictableProgram(random) {
  const generator = new Generator(random);
  return generator.program([...generator.portable(), ...generator.extended()]);
}

export function generateRacyProgram(random) {
  const generator = new Generator(random);
  const unpredictable = generator.unpredictable();
  const kinds = [...unpredictable, ...unpredictable, ...generator.portable()];
  // It never throws, since that would end the run before the loser of a race could interrupt it.
  return generator.program(kinds, "return trace;");
}
