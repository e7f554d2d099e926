// Waiting for the inbox, where any process may decide, on a store or on a server.

import { POLL_MS, pause } from "../client/waiting.ts";
import { checkKeys, checkSignal } from "../options.ts";
import type { Approval, Approvals } from "./records.ts";

export function waitingWith(get: Approvals["get"]): Approvals["wait"] {
  return async (id, options = {}): Promise<Approval> => {
    checkKeys("The options of wait()", options, ["signal"]);
    const { signal } = options;
    checkSignal("signal", signal);
    signal?.throwIfAborted();
    for (;;) {
      const approval = await get(id);
      if (approval.status !== "pending") return approval;
      await pause(POLL_MS, signal);
    }
  };
}
