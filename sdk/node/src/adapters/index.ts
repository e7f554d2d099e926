// The adapters under Dvar's names. None of them imports a framework.

export * from "./conformance.ts";
export * from "./dvar-ai.ts";
export * from "./dvar-openai.ts";
