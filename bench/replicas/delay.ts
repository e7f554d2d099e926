// A TCP proxy that holds each reply for a millisecond. It is a worker thread, so that the
// benchmark's own work adds nothing to that.

import { type AddressInfo, connect, createServer } from "node:net";
import { parentPort, workerData } from "node:worker_threads";

const proxy = createServer({ noDelay: true }, (client) => {
  const database = connect({ host: "127.0.0.1", port: workerData, noDelay: true });
  client.pipe(database);
  database.on("data", (bytes) => setTimeout(() => client.write(bytes), 1));
  database.on("error", () => {}).on("close", () => setTimeout(() => client.destroy(), 1));
  client.on("error", () => database.destroy());
});

proxy.listen(0, "127.0.0.1", () => parentPort?.postMessage((proxy.address() as AddressInfo).port));
