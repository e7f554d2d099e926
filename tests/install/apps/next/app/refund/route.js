import { job } from "../../job.mjs";

export async function POST() {
  return Response.json(await job());
}
