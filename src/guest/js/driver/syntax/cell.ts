// Makes a cell into a script whose top-level declarations are all properties of the global object,
// as those of `var` are. Only so can they be listed for saving, and declared again.

import type { Pattern, VariableDeclaration } from "acorn";
import { defineBuiltIns } from "../../library/stubs/define.ts";
import { constants, type Declaration } from "../variables.ts";
import { noteRecipes } from "./recipes.ts";
import { type Analysis, analyse, namesIn } from "./scopes.ts";
import { type Edit, edited, insertion, Script } from "./script.ts";

export interface Cell {
  code: string;
  declarations: Declaration[];
  endsInExpression: boolean;
}

const MODULE_SYNTAX = /^\s*(import\s*[\w{*"']|export\s)/;

export function prepareCell(file: string, source: string): Cell {
  const script = new Script(file, translate(file, source));
  const analysis = analyse(script.program);
  const declarations = [...analysis.hoisted].map((name) => ({ name, isConstant: false }));
  const add = (target: Pattern, isConstant: boolean) => {
    for (const name of namesIn(target)) declarations.push({ name, isConstant });
  };

  const edits: Edit[] = [];
  for (const statement of script.program.body) {
    const { start, end } = statement;
    if (statement.type === "ClassDeclaration") {
      add(statement.id, false);
      edits.push(insertion(start, `var ${statement.id.name}=`), insertion(end, ";"));
    } else if (statement.type === "VariableDeclaration" && statement.kind !== "var") {
      for (const { id } of statement.declarations) add(id, statement.kind === "const");
      for (const edit of editsToVar(statement)) edits.push(edit);
    }
  }
  refuseAssignedConstants(script, analysis, declarations);
  noteRecipes(script, analysis.units);

  const last = script.program.body.findLast(({ type }) => type !== "EmptyStatement");
  const endsInExpression = last?.type === "ExpressionStatement";
  return { code: edited(script.code, edits), declarations, endsInExpression };
}

function* editsToVar({ kind, declarations, start, end }: VariableDeclaration): Generator<Edit> {
  yield { start, end: start + kind.length, text: "var".padEnd(kind.length) };
  // Unlike `let x`, `var x` would leave an earlier cell's value.
  const bare = declarations.filter(({ init }) => !init);
  for (const declaration of bare) yield insertion(declaration.end, "=void 0");
  // The next line could otherwise continue that expression.
  if (bare.length > 0) yield insertion(end, ";");
}

function translate(file: string, source: string): string {
  const trimmed = source.trim();
  if (trimmed.startsWith("{") && trimmed.endsWith("}")) {
    try {
      return native.translate(file, `(${source})`);
    } catch {
      // It is a block, and not an object.
    }
  }
  try {
    return native.translate(file, source);
  } catch (error) {
    if (error instanceof SyntaxError) explainModuleSyntax(error, source);
    throw error;
  }
}

function explainModuleSyntax(error: SyntaxError, source: string): void {
  const line = Number(/:(\d+):\d+/.exec(native.programFrames(error.stack ?? ""))?.[1]);
  if (!MODULE_SYNTAX.test(source.split("\n")[line - 1] ?? "")) return;
  error.message = "A cell is not a module, so it cannot import or export. `fs` is a global.";
}

/** The engine sees only `var`, and would let them be changed. */
function refuseAssignedConstants(script: Script, analysis: Analysis, own: Declaration[]): void {
  const declared = new Map(own.map(({ name, isConstant }) => [name, isConstant]));
  for (const { name, start } of analysis.assignments) {
    if (!(declared.get(name) ?? (constants.has(name) && name in globalThis))) continue;
    const error = new TypeError(`'${name}' is a constant. Declare it again to replace it.`);
    const { line, column } = script.positionOf(start);
    defineBuiltIns(error, { stack: `    at ${script.file}:${line}:${column + 1}\n` });
    throw error;
  }
}
