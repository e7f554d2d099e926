import type { Failure } from "../api/types.ts";
import { TextBlock } from "./text-block.tsx";

/** What a program or a tool threw. */
export function FailureBlock({ failure }: { failure: Failure }) {
  const { name = "Error", message, code } = failure;
  const trace = (failure.traceback || failure.stack || "").trimEnd();
  const parts = [trace.includes(message) && trace ? "" : `${name}: ${message}`, trace, code];
  return <TextBlock text={parts.filter(Boolean).join("\n")} tone="bad" />;
}
