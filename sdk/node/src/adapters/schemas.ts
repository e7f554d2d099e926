// A tool's input schema, in any of the forms that the AI SDK takes. Reading them needs no import.

import { messageOf } from "../failures.ts";

export type JsonSchema = object | boolean;
export type Parsed = { success: true; value: unknown } | { success: false; error: unknown };

export interface InputSchema {
  /** The tool's own validator, which may also fill in defaults and transform. */
  parse?: ((input: unknown) => Parsed | PromiseLike<Parsed>) | undefined;
  /** What the tool's `execute` may be given, if JSON Schema can say. */
  accepted?: JsonSchema | PromiseLike<JsonSchema> | undefined;
}

interface Issue {
  message: string;
  path?: readonly (PropertyKey | { key: PropertyKey })[];
}

/** See standardschema.dev. */
interface Standard {
  validate(input: unknown): PromiseLike<{ value?: unknown; issues?: readonly Issue[] }>;
  jsonSchema?: { output(options: { target: string; libraryOptions?: object }): object };
}

const SDK_SCHEMA = Symbol.for("vercel.ai.schema");
const TARGET = "draft-07";
/** Zod translates these inexactly. A pattern, for one, loses its flags. */
const INEXACT_KEYWORDS = ["pattern", "format", "minLength", "maxLength", "multipleOf"];

function dropInexactKeywords({ jsonSchema }: { jsonSchema: Record<string, unknown> }): void {
  for (const keyword of INEXACT_KEYWORDS) delete jsonSchema[keyword];
}

/** The JSON Schema of what a Standard Schema yields, if its library can give one. */
export function outputSchemaOf(schema: unknown): object | undefined {
  const standard: Standard | undefined = Object(schema)["~standard"];
  // With a transform, valid output may fail the validator, and then this schema has the last word.
  const lenient = { unrepresentable: "any", override: dropInexactKeywords };
  for (const libraryOptions of [{}, lenient]) {
    try {
      return standard?.jsonSchema?.output({ target: TARGET, libraryOptions });
    } catch {
      // JSON Schema cannot express it.
    }
  }
  return undefined;
}

export function readInputSchema(schema: unknown): InputSchema {
  if (schema === undefined || schema === null) return {};
  const { "~standard": standard, [SDK_SCHEMA]: isFromSdk, validate } = Object(schema);
  if (isFromSdk) return validate ? { parse: validate } : { accepted: Object(schema).jsonSchema };
  if (standard === undefined) {
    return typeof schema === "function"
      ? readInputSchema(schema())
      : { accepted: schema as object };
  }
  async function parse(input: unknown): Promise<Parsed> {
    const { value, issues } = await (standard as Standard).validate(input);
    return issues ? { success: false, error: { issues } } : { success: true, value };
  }
  return { parse, accepted: outputSchemaOf(schema) };
}

export async function parseInput({ parse }: InputSchema, input: unknown): Promise<Parsed> {
  try {
    return parse ? await parse(input) : { success: true, value: input };
  } catch (error) {
    return { success: false, error };
  }
}

function describeIssue({ path = [], message }: Issue): string {
  const keys = path.map((step) => String(typeof step === "object" ? step.key : step));
  return keys.length === 0 ? message : `${keys.join(".")}: ${message}`;
}

/** Says what a validator found, so that a model can correct its call. */
export function describeInvalidInput(toolName: string, error: unknown): string {
  const { issues } = Object(error);
  const why = Array.isArray(issues) ? issues.map(describeIssue).join("; ") : messageOf(error);
  return `The input of ${toolName} is invalid: ${why}`;
}
