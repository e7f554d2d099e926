// Tells the pages when to read again. An event says only that something has changed, so one that
// is missed costs nothing: after each connection, everything is read again.

import { Observable } from "../hooks/observable.ts";
import { send } from "./client.ts";
import { readEvents } from "./event-stream.ts";
import type { Change } from "./types.ts";

const pollMs = 5000;
const hiddenPollMs = 30_000;
const firstRetryMs = 500;
const lastRetryMs = 5000;
/** Several of the server's heartbeats. */
const silenceMs = 45_000;

export const connection = new Observable<"connecting" | "live" | "polling" | "offline">(
  "connecting",
);

/** The last change. It is undefined when anything may have changed. */
export const changes = new Observable<Change | undefined>(undefined);

/** Returns when the stream ends, falls silent, or its tab is hidden. */
async function listen(stop: AbortSignal): Promise<void> {
  const attempt = new AbortController();
  const end = () => attempt.abort();
  const signal = AbortSignal.any([stop, attempt.signal]);
  document.addEventListener("visibilitychange", end, { signal });
  let watchdog = setTimeout(end, silenceMs);
  try {
    const response = await send("events", { accept: "text/event-stream", signal });
    for await (const { name, data } of readEvents(response)) {
      clearTimeout(watchdog);
      watchdog = setTimeout(end, silenceMs);
      if (name === "change") changes.set(data as Change);
      if (name !== "ready") continue;
      connection.set("live");
      changes.set(undefined);
    }
  } finally {
    clearTimeout(watchdog);
    end();
  }
}

async function poll(signal: AbortSignal): Promise<void> {
  await send("me", { signal });
  connection.set("polling");
  changes.set(undefined);
}

/** Ends early if the tab is shown or hidden. */
function pause(ms: number): Promise<void> {
  return new Promise((resolve) => {
    const signal = AbortSignal.timeout(ms);
    signal.addEventListener("abort", () => resolve());
    document.addEventListener("visibilitychange", () => resolve(), { signal });
  });
}

export async function follow(hasEvents: boolean, stop: AbortSignal): Promise<void> {
  let retryMs = firstRetryMs;
  connection.set("connecting");
  while (!stop.aborted) {
    // A browser opens six connections to a server, which six listening tabs would use up.
    const polls = document.hidden || !hasEvents;
    const failed = await (polls ? poll(stop) : listen(stop)).then(
      () => false,
      () => true,
    );
    if (stop.aborted) return;
    if (polls && !failed) {
      await pause(document.hidden ? hiddenPollMs : pollMs);
      continue;
    }
    // One quick retry comes first, since a proxy may end a stream that is sound.
    const wasLive = connection.value === "live";
    connection.set(wasLive ? "connecting" : "offline");
    retryMs = wasLive ? firstRetryMs : Math.min(retryMs * 2, lastRetryMs);
    await pause(retryMs);
  }
}
