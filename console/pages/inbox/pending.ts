// The items that wait are read once, for both the inbox and the count in the menu.

import { createContext } from "preact";
import type { Approval, Change } from "../../api/types.ts";
import { type List, useList } from "../../hooks/use-list.ts";

export const PendingContext = createContext<List<Approval> | undefined>(undefined);

/** The end of a run cancels its approvals, and time expires them, with no event of their own. */
export const inboxFreshness = {
  on: ({ type }: Change) => type.startsWith("approval.") || type === "run.cancelled",
  everyMs: 30_000,
};

export function usePending(): List<Approval> {
  return useList<Approval>("approvals", inboxFreshness);
}
