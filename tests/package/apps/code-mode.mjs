// Lets a test outside the project import the packages that are installed in it.

export * as codeMode from "@ai-sdk/code-mode";
export * as ai from "ai";
export { MockLanguageModelV4 } from "ai/test";
