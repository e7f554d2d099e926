import { type Data, toData } from "../guard/data.ts";
import { DvarConfigurationError } from "../guard/errors.ts";
import { raisingGuardErrors } from "../guard/failures.ts";
import type { OutputSummary } from "../guard/types.ts";
import { type Handle, native } from "../native.ts";
import { fromReplacement, type NativeContent, type Replacement, toContent } from "./content.ts";
import type { OutputGuard, OutputGuardOptions, OutputPolicy } from "./types.ts";

interface Functions {
  createFilter(policy: Data): Handle<"filter">;
  applyFilter(
    filter: Handle<"filter">,
    content: NativeContent,
  ): { summary: string; replacement?: Replacement };
}

const policies = new WeakMap<object, OutputPolicy>();

/** The policy of an output guard, or of the options for one. */
export function policyOf(guard: OutputGuard | OutputGuardOptions): OutputPolicy {
  return policies.get(guard) ?? policyIn(guard as OutputGuardOptions);
}

function policyIn({ policy = {}, ...others }: OutputGuardOptions): OutputPolicy {
  const [unknown] = Object.keys(others);
  if (unknown === undefined) return policy;
  throw new DvarConfigurationError(`Unknown option "${unknown}": the settings go under "policy".`);
}

/** The output filter by itself. Throws DvarConfigurationError for an invalid policy. */
export function createOutputGuard(options: OutputGuardOptions = {}): OutputGuard {
  const policy = policyIn(options);
  const core = native<Functions>();
  const handle = raisingGuardErrors(() => core.createFilter(toData(policy)));

  const guard: OutputGuard = {
    filter({ value, contentType, mediaType }) {
      const content = { ...toContent(value), contentType, mediaType };
      const filtered = raisingGuardErrors(() => core.applyFilter(handle, content));
      const summary: OutputSummary = JSON.parse(filtered.summary);
      if (summary.status === "denied") return { value: undefined, summary };
      if (filtered.replacement === undefined) return { value, summary };
      return { value: fromReplacement(content, filtered.replacement), summary };
    },
  };
  policies.set(guard, structuredClone(policy));
  return guard;
}
