// What is timed. Each gives the milliseconds of its rows.

import assert from "node:assert/strict";
import type { Client } from "../serving/client.ts";
import { approve, awaitRefund } from "../serving/shop.ts";
import { milliseconds } from "../timing.ts";
import { PAGE_SIZE, type Page, type Scene } from "./scene.ts";

/** `progress` grows from 0 toward 1 over the samples. */
type Request = (scene: Scene, progress: number) => Promise<Record<string, number>>;

function listing(title: string, choose: (scene: Scene) => [Client, string]): Request {
  return async (scene) => {
    const [client, path] = choose(scene);
    let reply = "";
    const time = await milliseconds(async () => {
      reply = await client.send("GET", path);
    });
    assert.equal((JSON.parse(reply) as Page).items.length, PAGE_SIZE, title);
    return { [title]: time };
  };
}

const approving: Request = async ({ admin, realRuns }, progress) => {
  const [run] = realRuns.splice(Math.floor(progress * realRuns.length), 1);
  assert.ok(run);
  const reply = await milliseconds(() => approve(admin, run));
  const rest = await milliseconds(() => awaitRefund(admin, run, 1));
  return { Approve: reply, "Approve, until the run has completed": reply + rest };
};

export const REQUESTS: Request[] = [
  listing("Runs, the first page", ({ admin }) => [admin, "/v1/runs"]),
  listing("Runs, a deep page", ({ admin, deepTokens }) => [
    admin,
    `/v1/runs?status=interrupted&pageToken=${deepTokens.runs}`,
  ]),
  listing("Runs that wait", ({ admin }) => [admin, "/v1/runs?status=interrupted"]),
  listing("Runs of a rare status", ({ admin }) => [admin, "/v1/runs?status=completed"]),
  listing("Runs of a tenant", ({ tenant }) => [tenant, "/v1/runs"]),
  listing("Pending approvals, the first page", ({ admin }) => [admin, "/v1/approvals"]),
  listing("Pending approvals, a deep page", ({ admin, deepTokens }) => [
    admin,
    `/v1/approvals?pageToken=${deepTokens.approvals}`,
  ]),
  listing("Approvals of a rare status", ({ admin }) => [admin, "/v1/approvals?status=spent"]),
  listing("Pending approvals of a tenant", ({ tenant }) => [tenant, "/v1/approvals"]),
  approving,
];
