import { type Data, toData } from "../guard/data.ts";
import { DvarConfigurationError } from "../guard/errors.ts";
import { raisingGuardErrors } from "../guard/failures.ts";
import type { OutputSummary } from "../guard/types.ts";
import { type Handle, native } from "../native.ts";
import { fromReplacement, type NativeContent, type Replacement, toContent } from "./content.ts";
import type { OutputGuard, OutputGuardOptions } from "./types.ts";

interface Functions {
  createFilter(policy: Data): Handle<"filter">;
  applyFilter(
    filter: Handle<"filter">,
    content: NativeContent,
  ): { summary: string; replacement?: Replacement };
}

/** The output filter by itself. Throws DvarConfigurationError for an invalid policy. */
export function createOutputGuard(options: OutputGuardOptions = {}): OutputGuard {
  const { policy = {}, ...others } = options;
  const [unknown] = Object.keys(others);
  if (unknown !== undefined) {
    throw new DvarConfigurationError(
      `Unknown option "${unknown}": the settings go under "policy".`,
    );
  }
  const core = native<Functions>();
  const handle = raisingGuardErrors(() => core.createFilter(toData(policy)));

  return {
    filter({ value, contentType, mediaType }) {
      const content = { ...toContent(value), contentType, mediaType };
      const filtered = raisingGuardErrors(() => core.applyFilter(handle, content));
      const summary: OutputSummary = JSON.parse(filtered.summary);
      if (summary.status === "denied") return { value: undefined, summary };
      if (filtered.replacement === undefined) return { value, summary };
      return { value: fromReplacement(content, filtered.replacement), summary };
    },
  };
}
