import { ApiError, get } from "./client.ts";
import type { Me } from "./types.ts";

const onlyMetrics =
  "This is a monitor token, which reads only /metrics. Sign in with an approver, agent or admin token.";

/** Whose a token is, by default the session's. Only a monitor token may not ask. */
export async function identify(token?: string): Promise<Me> {
  try {
    return await get<Me>("me", { token });
  } catch (error) {
    const isMonitor = error instanceof ApiError && error.code === "auth.forbidden";
    throw isMonitor ? new ApiError(error.status, "", onlyMetrics) : error;
  }
}
