// SeaweedFS. Its S3 port checks signatures. The tests look behind it, through its file service.

import { randomBytes } from "node:crypto";
import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { Daemon, dyingWithUs, freePort, newFolder, toolchain } from "./daemon.mjs";

const weed = join(toolchain, "runtimes/seaweedfs/bin/weed");

/**
 * `env` has the AWS_* variables that reach it. `list`, `read`, `write` and `remove` take
 * `s3://bucket/key`. Every method but `log` gives a promise.
 */
export async function startS3() {
  const { path: folder, remove } = newFolder("s3");
  const credentials = { accessKey: "mantlet-tests", secretKey: randomBytes(20).toString("hex") };
  const identity = { name: "tests", credentials: [credentials], actions: ["Admin"] };
  await writeFile(join(folder, "identities.json"), JSON.stringify({ identities: [identity] }));
  const ports = {};
  for (const part of ["master", "volume", "filer", "s3"]) {
    ports[`${part}.port`] = await freePort();
    ports[`${part}.port.grpc`] = await freePort();
  }
  const endpoint = `http://127.0.0.1:${ports["s3.port"]}`;
  const files = fileService(ports["filer.port"]);

  const daemon = new Daemon({
    name: "SeaweedFS",
    command: [...dyingWithUs("KILL"), weed, "server", ...flagsFor(folder, ports)],
    folder,
    // Each bucket would otherwise begin with seven volumes.
    env: { WEED_MASTER_VOLUME_GROWTH_COPY_1: "1", TMPDIR: folder },
    async isReady() {
      const unsigned = await fetch(`${endpoint}/ready/probe`, { method: "HEAD" });
      if (unsigned.status !== 403) return false;
      await files.write("s3://ready/probe", "Storing this takes a volume.");
      return true;
    },
  });
  await daemon.start();

  let buckets = 0;
  return {
    port: ports["s3.port"],
    env: {
      AWS_ENDPOINT_URL: endpoint,
      AWS_REGION: "us-east-1",
      AWS_ACCESS_KEY_ID: credentials.accessKey,
      AWS_SECRET_ACCESS_KEY: credentials.secretKey,
    },
    list: files.list,
    read: files.read,
    write: files.write,
    remove: files.remove,
    log: () => daemon.log(),
    async newBucket() {
      const bucket = `s3://test-${++buckets}`;
      await files.makeFolder(bucket);
      return `${bucket}/snapshots`;
    },
    start: () => daemon.start(),
    stop: () => daemon.stop("SIGKILL"),
    async close() {
      await daemon.stop("SIGKILL");
      await remove();
    },
  };
}

function flagsFor(folder, ports) {
  const flags = {
    dir: folder,
    ip: "127.0.0.1",
    "ip.bind": "127.0.0.1",
    ...ports,
    "master.peers": "none",
    "master.telemetry": false,
    "master.volumeSizeLimitMB": 64,
    "volume.max": 1000,
    "volume.minFreeSpace": "100MiB",
    filer: true,
    "filer.localSocket": join(folder, "filer.sock"),
    s3: true,
    "s3.config": join(folder, "identities.json"),
    "s3.localSocket": join(folder, "s3.sock"),
    "s3.port.iceberg": 0,
  };
  return Object.entries(flags).map(([name, value]) => `-${name}=${value}`);
}

function fileService(port) {
  async function ask(url, options, query = "") {
    const path = url.slice("s3://".length).split("/").map(encodeURIComponent).join("/");
    const response = await fetch(`http://127.0.0.1:${port}/buckets/${path}${query}`, options);
    const body = Buffer.from(await response.arrayBuffer());
    if (response.ok) return body;
    const error = new Error(`SeaweedFS answered ${response.status} for ${url}: ${body}`);
    throw Object.assign(error, { status: response.status });
  }

  /** Each object below `url`, as `{url, key, size}`. The key is the whole one, within the bucket. */
  async function list(url) {
    const options = { headers: { accept: "application/json" } };
    const listing = await ask(`${url}/`, options, "?limit=1000000").catch((error) => {
      if (error.status !== 404) throw error;
      return "{}";
    });
    const objects = [];
    for (const { FullPath, FileSize, Mode } of JSON.parse(listing).Entries ?? []) {
      const [, bucket, key] = /^\/buckets\/([^/]+)\/(.*)$/s.exec(FullPath);
      const entry = { url: `s3://${bucket}/${key}`, key, size: FileSize };
      const isFolder = Mode >= 2 ** 31;
      objects.push(...(isFolder ? await list(entry.url) : [entry]));
    }
    return objects;
  }

  return {
    list,
    read: (url) => ask(url),
    write: (url, body) => ask(url, { method: "PUT", body }),
    remove: (url) => ask(url, { method: "DELETE" }),
    makeFolder: (url) => ask(`${url}/`, { method: "POST" }),
  };
}
