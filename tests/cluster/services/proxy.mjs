import { once } from "node:events";
import { connect, createServer } from "node:net";
import { freePort } from "./daemon.mjs";

/**
 * A TCP proxy to `target`, a port on loopback. `cut` closes its connections and refuses new ones.
 * After `blackhole` it accepts, but nothing passes, not even a close. `heal` ends either, and
 * delivers what was held back, as a network does. It does not keep this process alive.
 */
export async function startProxy(target) {
  const port = await freePort();
  const sockets = new Set();
  /** While it is silent: what it would have done, in order. */
  let heldBack;
  const whenOpen = (action) => (heldBack ? heldBack.push(action) : action());

  function track(socket) {
    sockets.add(socket);
    socket.on("close", () => sockets.delete(socket));
    socket.on("error", () => {});
    return socket.setNoDelay().unref();
  }

  function relay(from, to) {
    from.on("data", (bytes) => {
      from.pause();
      whenOpen(() => to.write(bytes, () => from.resume()));
    });
    from.on("end", () => whenOpen(() => to.end()));
    from.on("close", () => whenOpen(() => to.destroySoon()));
  }

  const server = createServer({ allowHalfOpen: true }, (near) => {
    track(near);
    whenOpen(() => {
      if (near.destroyed) return;
      const far = track(connect({ host: "127.0.0.1", port: target, allowHalfOpen: true }));
      relay(near, far);
      relay(far, near);
    });
  }).unref();

  async function listen() {
    if (!server.listening) await once(server.listen(port, "127.0.0.1"), "listening");
  }

  async function cut() {
    heldBack = undefined;
    server.close();
    for (const socket of sockets) socket.destroy();
  }

  await listen();
  return {
    port,
    cut,
    close: cut,
    async blackhole() {
      heldBack ??= [];
      await listen();
    },
    async heal() {
      const actions = heldBack ?? [];
      heldBack = undefined;
      for (const action of actions) action();
      await listen();
    },
  };
}
