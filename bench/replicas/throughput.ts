// Durable steps a second, as replicas are added that are each full.

import { printTable, rounded } from "../table.ts";
import { meter } from "./meter.ts";
import { DISTANCES, type Site, startCluster } from "./site.ts";
import { drive, FULL_LANES, type Lane, openLanes } from "./workloads.ts";

/** Gives the most connections that a replica had. */
export async function measureThroughput(site: Site, seconds: number): Promise<number> {
  const rows: string[][] = [];
  let mostConnections = 0;
  for (const distance of DISTANCES) {
    await using cluster = await startCluster(site, 3, distance);
    const lanes: Lane[] = [];
    for (const [index, replica] of cluster.replicas.entries()) {
      lanes.push(...(await openLanes(replica, "step", FULL_LANES)));
      let steps = 0;
      const metered = await meter(cluster, async () => {
        steps = await drive(lanes, seconds);
      });
      const { lockMs, writes } = metered.usage;
      rows.push([
        `${index + 1}, ${distance}`,
        rounded(steps / metered.seconds),
        `${Math.round(lockMs / metered.meteredSeconds / 10)}%`,
        rounded(steps / writes),
        String(metered.connections),
      ]);
      mostConnections = Math.max(mostConnections, metered.connections);
    }
  }
  const figures = ["Steps/s", "The lock is held", "Steps for each write", "Connections of each"];
  printTable(["Full replicas", ...figures], rows);
  return mostConnections;
}
