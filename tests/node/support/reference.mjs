// Run SDK, as the reference that Mantlet is compared with.

import { getHostFunctionContext } from "run";
import { api } from "./api.mjs";

function ask(question) {
  const { resume, interrupt } = getHostFunctionContext();
  return resume ? resume.resolution : interrupt(question);
}

/** The usual host functions, for a run on Run SDK, which has a context of its own. */
export const referenceApi = { ...api, ask };
