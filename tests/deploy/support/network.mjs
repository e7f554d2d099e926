// A bridge, on which each container has an address of each family.

import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { connect, createServer } from "node:net";
import { networkInterfaces } from "node:os";

const addressesOf = (number) => ({ IPv4: `10.99.0.${number}`, IPv6: `fd00:99::${number}` });

/** Where containers reach the tests. */
export const gateway = addressesOf(1);

function ip(script, pid = process.pid) {
  execFileSync("nsenter", ["--net", "--target", pid, "ip", "-batch", "-"], { input: script });
}

const bringUp = (device, { IPv4, IPv6 }) => `
  address add ${IPv4}/24 dev ${device}
  address add ${IPv6}/64 dev ${device} nodad
  link set ${device} up`;

const devices = Object.keys(networkInterfaces());
assert.deepEqual(devices, ["lo"], "Start these tests through tests/support/isolated.");
ip(`link add name switch address 02:00:00:00:00:01 type bridge ${bringUp("switch", gateway)}`);

let hosts = 1;

/** A network namespace that lasts as long as this process, as `{path, IPv4, IPv6}`. */
export async function newHost() {
  const addresses = addressesOf(++hosts);
  const holder = spawn("unshare", ["--net", "sh", "-c", "echo; read _"]);
  await once(holder.stdout, "data");
  for (const handle of [holder, ...holder.stdio]) handle.unref();
  const port = `port${holder.pid}`;
  ip(`link add name ${port} type veth peer name eth0 netns ${holder.pid}
      link set ${port} master switch up`);
  ip(`link set lo up ${bringUp("eth0", addresses)}`, holder.pid);
  return { path: `/proc/${holder.pid}/ns/net`, ...addresses };
}

/** Offers containers a port of our loopback, at `gateway.IPv4`. */
export async function offerPort(port, offeredPort = port) {
  const relay = createServer({ noDelay: true }, (near) => {
    const far = connect({ port, host: "127.0.0.1", noDelay: true });
    for (const socket of [near, far]) {
      socket.unref().on("error", () => near.destroy() && far.destroy());
    }
    near.pipe(far).pipe(near);
  });
  await once(relay.listen(offeredPort, gateway.IPv4).unref(), "listening");
}
