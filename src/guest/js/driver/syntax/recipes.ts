// How each function and class that a cell spells out can be made again from its text.
//
// A function tells its text and its file, and that finds its recipe. Following a recipe runs none
// of the user's code: a class loses its `extends` expression and its static initializers, and what
// those made is restored as data.

import type { AnyNode, Class, Function as FunctionNode } from "acorn";
import { isMethod, type Unit } from "./scopes.ts";
import { type Edit, edited, insertion, type Script } from "./script.ts";

/** The one name that a recipe may use beyond the globals. It holds `{parent, isSample}`. */
export const HELPER = "$mantlet";

const COMMENTS = /\/\/.*|\/\*[\s\S]*?\*\//g;

export interface Recipe {
  /** An expression. That of a method is an object with nothing else in it. */
  source: string;
  /** A member is a method of a class. */
  form: "function" | "class" | "method" | "member";
  isStrict: boolean;
  /** Whether its instances have `#private` members. */
  hasPrivate: boolean;
  file: string;
  line: number;
  column: number;
}

export interface Origin {
  recipe: Recipe;
  /** Why the recipe would not give the same function. */
  obstacle: string | undefined;
  /** Whether its class's recipe makes it too, with all that it uses of that class. */
  comesWithClass: boolean;
}

const { toString: functionToString } = Function.prototype;
const originsByFile = new Map<string, Map<string, Origin>>();

export const textOf = (definition: object): string => functionToString.call(definition);

export function originOf(definition: object): Origin | undefined {
  const file = Reflect.get(Function.prototype, "fileName", definition);
  return originsByFile.get(file)?.get(textOf(definition));
}

export function noteRecipes(script: Script, units: Unit[]): void {
  if (units.length === 0) return;
  const origins = originsByFile.get(script.file) ?? new Map<string, Origin>();
  originsByFile.set(script.file, origins);

  for (const unit of units) {
    const { node, holder } = unit;
    // The engine gives a class no function of its own but the constructor.
    if (holder?.type === "MethodDefinition" && holder.kind === "constructor") continue;
    const { start } = isMethod(holder) ? holder : node;
    const text = script.code.slice(start, node.end);
    const recipe = { isStrict: unit.isStrict, file: script.file, ...script.positionOf(start) };
    const origin: Origin = {
      recipe: { ...recipe, ...formOf(script.code, unit, text) },
      obstacle: obstacleTo(unit),
      comesWithClass: holder?.type === "MethodDefinition" || isStaticFunction(holder),
    };
    // Where one text appears twice, either function may be the one with the obstacle.
    const key = holder?.type === "MethodDefinition" && holder.static ? unprefixed(text) : text;
    if (origins.get(key)?.obstacle === undefined) origins.set(key, origin);
  }
}

const unprefixed = (text: string) => text.replace(/^static\s*/, "");

function formOf(code: string, { node, holder }: Unit, text: string) {
  if ("superClass" in node) {
    const hasPrivate = node.body.body.some(isPrivateToInstances);
    const source = edited(code, editsOfClass(code, node, hasPrivate), node.start, node.end);
    return { form: "class", source, hasPrivate } as const;
  }
  if (!isMethod(holder)) return { form: "function", source: text, hasPrivate: false } as const;

  const method = node as FunctionNode;
  const head = `${method.async ? "async " : ""}${method.generator ? "*" : ""}method`;
  const form = holder.type === "Property" ? "method" : "member";
  const isPlain = form === "method" && !holder.computed;
  const source = `{${isPlain ? text : head + code.slice(node.start, node.end)}}`;
  return { form, source, hasPrivate: false } as const;
}

function obstacleTo({ node, captured }: Unit): string | undefined {
  if (captured !== undefined) return `a closure over \`${captured}\``;
  if (!("superClass" in node)) return undefined;
  const isComputed = (member: AnyNode) =>
    "computed" in member && "key" in member && member.computed && !isFixedKey(member.key);
  return node.body.body.some(isComputed) ? "a class with a computed member name" : undefined;
}

/** Such as `"name"`, `Symbol.iterator` or `Symbol.for("name")`. */
function isFixedKey(key: AnyNode): boolean {
  if (key.type === "CallExpression") return [key.callee, ...key.arguments].every(isFixedKey);
  if (key.type !== "MemberExpression") return key.type === "Literal";
  return !key.computed && key.object.type === "Identifier" && key.object.name === "Symbol";
}

/** As `static create = () => new this()`, which runs nothing. */
function isStaticFunction(member: AnyNode | undefined): boolean {
  if (member?.type !== "PropertyDefinition" || !member.static) return false;
  return (
    member.key.type !== "PrivateIdentifier" && /FunctionExpression$/.test(member.value?.type ?? "")
  );
}

function isPrivateToInstances(member: AnyNode): boolean {
  const isOfInstances = "static" in member && !member.static;
  return isOfInstances && member.key.type === "PrivateIdentifier";
}

/** That of its parameters. A comment can hold another. */
function closingParenthesis(code: string, { start, params, body }: FunctionNode): number {
  const from = params.at(-1)?.end ?? start;
  const blank = (comment: string) => " ".repeat(comment.length);
  return from + code.slice(from, body.start).replace(COMMENTS, blank).indexOf(")");
}

/**
 * Only its constructor can give an object a class's private names. So a class that has some gets a
 * way to make a sample, without running the user's code, from which the names are then copied.
 */
function editsOfClass(code: string, node: Class, makesSamples: boolean): Edit[] {
  const edits: Edit[] = [];
  const replace = ({ start, end }: AnyNode, text: string) => edits.push({ start, end, text });
  if (node.superClass) replace(node.superClass, ` ${HELPER}.parent`);

  for (const member of node.body.body) {
    if (member.type === "StaticBlock") {
      replace(member, ";");
    } else if (member.type === "PropertyDefinition" && member.value) {
      if (isStaticFunction(member)) continue;
      if (member.static) replace(member.value, "void 0;");
      else if (makesSamples) edits.push(insertion(member.value.start, `${HELPER}.isSample?0:`));
    } else if (member.type === "MethodDefinition" && member.kind === "constructor") {
      if (!makesSamples) continue;
      // An arrow function shares the constructor's `this`, `super` and `arguments`.
      const { start, end } = member.value;
      // No line may break before the arrow.
      const endOfParameters = closingParenthesis(code, member.value) + 1;
      const sample = `if(${HELPER}.isSample)return ${node.superClass ? "super()" : "this"};`;
      edits.push(insertion(start, `(){${sample}return(`), insertion(endOfParameters, "=>"));
      edits.push(insertion(end, ")(...arguments)}"));
    }
  }
  return edits;
}
