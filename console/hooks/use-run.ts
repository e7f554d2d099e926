import { get, route } from "../api/client.ts";
import type { Change, Run } from "../api/types.ts";
import { type Resource, useResource } from "./use-resource.ts";

export function hasEnded({ status }: Run): boolean {
  return status !== "running" && status !== "interrupted";
}

/** With no `id`, it never has data. */
export function useRun(id: string | undefined, everyMs?: number): Resource<Run> {
  const on = (change: Change) => change.runId === id;
  const load = async () => (id ? get<Run>(route`runs/${id}`) : undefined);
  return useResource(id ?? "", load, { on, everyMs }) as Resource<Run>;
}
