import { route } from "../api/client.ts";
import { readPages } from "../api/pages.ts";
import type { Approval, Change, Timeline, TimelineItem } from "../api/types.ts";
import { type Resource, useResource } from "./use-resource.ts";

export type Owner = Pick<Approval, "runId" | "sandboxId">;

export interface History extends Timeline {
  /** They hold people's answers. */
  approvals: Approval[];
}

const reading = { atLeast: Number.POSITIVE_INFINITY, maxPages: 50 };

async function readHistory({ runId, sandboxId = "" }: Owner): Promise<History> {
  const path = runId ? route`runs/${runId}/timeline` : route`sandboxes/${sandboxId}/timeline`;
  const [timeline, approvals] = await Promise.all([
    readPages<TimelineItem, Timeline>(path, reading),
    runId ? readPages<Approval>(route`approvals?status=all&runId=${runId}`, reading) : undefined,
  ]);
  return { ...timeline, approvals: approvals?.items ?? [] };
}

/** What a run, or a sandbox's execution in progress, has done so far. */
export function useTimeline(owner: Owner, everyMs?: number): Resource<History> {
  const { runId, sandboxId } = owner;
  const on = (change: Change) => (runId ? change.runId === runId : change.sandboxId === sandboxId);
  return useResource(`${runId} ${sandboxId}`, () => readHistory(owner), { on, everyMs });
}
