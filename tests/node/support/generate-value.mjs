// Generates values as source text, so that the host and the guest can each build their own.

const NUMBERS = ["0", "-0", "NaN", "Infinity", "-Infinity", "2 ** 53", "1e21", "1e-7", "5e-324"];
const CHARACTERS = [...'ab1 "\\/<\n\t\0\x7f\u00e9\u2028\u6771\u{1f389}', "\ud800", "\udfff"];
const KEYS = ["a", "b", "id", "", "0", "17", "length", "é<", "a b"];
const VIEWS = ["Uint8Array", "Int8Array", "Uint8ClampedArray", "Int16Array", "Float64Array"];
const ERRORS = ["Error", "TypeError", "RangeError"];

function text(random) {
  return JSON.stringify(random.several(0, 12, () => random.pick(CHARACTERS)).join(""));
}

function leaf(random) {
  const integer = () => random.below(2000) - 1000;
  const view = () => `${random.pick(VIEWS)}.of(${random.several(0, 6, integer)})`;
  return random.pick([
    () => random.pick(["undefined", "null", "true", "false"]),
    () => random.pick(NUMBERS),
    () => `${integer()}`,
    () => `${integer()} / 7 * 1e${random.below(60) - 30}`,
    () => `(${integer()}n) ** ${random.below(12)}n`,
    () => text(random),
    () => text(random),
    () => `Object(${random.pick([text(random), integer(), true])})`,
    () => `new Date(${integer()} * 7_777_777_777)`,
    () => random.pick(["/a+/gi", String.raw`/[<\/]\d/u`, "/(?:)/"]),
    view,
    () => `${view()}.buffer`,
  ])();
}

/** An expression for a tree of values. `keys` are the property names to choose from. */
export function generateValue(random, depth, keys = KEYS) {
  if (depth === 0) return leaf(random);
  const child = () => generateValue(random, random.below(depth), keys);
  const children = (make = child) => random.several(0, 4, make).join(", ");
  const property = () => `[${JSON.stringify(random.pick(keys))}]: ${child()}`;
  return random.pick([
    () => `[${children()}]`,
    () => `[${child()}, , ${child()}]`,
    () => `Object.assign([], { ${random.below(300)}: ${child()} })`,
    () => `({ ${children(property)} })`,
    () => `({ ${children(property)} })`,
    () => `({ __proto__: null, ${children(property)} })`,
    () => `new Set([${children()}])`,
    () => `new Map([${children(() => `[${child()}, ${child()}]`)}])`,
  ])();
}

/** Statements that build `value`: trees and errors, tied together by shared references and cycles. */
export function generateGraph(random) {
  const keys = [...KEYS, "__proto__", "constructor", "toString"];
  const tree = () => generateValue(random, 4, keys);
  const error = () => `new ${random.pick(ERRORS)}(${text(random)}, { cause: ${tree()} })`;
  const nodes = random.several(1, 5, () => `{ data: ${random.pick([tree, tree, error])()} }`);

  const node = () => `value[${random.below(nodes.length)}]`;
  const link = () =>
    random.pick([
      `${node()}.next = ${node()};`,
      `${node()}.shared = ${node()}.data;`,
      `${node()}.index = new Map([[${node()}, new Set([value])]]);`,
    ]);
  return [`const value = [${nodes.join(", ")}];`, ...random.several(0, 4, link)].join("\n");
}
