import schema from "../../../../schemas/policy.schema.json" with { type: "json" };

/** It cannot tell a repeated id, or an invalid pattern, glob, path or host. */
export const DVAR_POLICY_SCHEMA: Record<string, unknown> = {
  ...schema,
  // The file says draft-07, for editors. Its keywords mean the same in Dvar's draft.
  $schema: "https://json-schema.org/draft/2020-12/schema",
};
