// Bun 1.3's `node:http` stalls on a streamed body, or drops its last pieces. Its `fetch` does not.

import type { Address } from "./address.ts";
import type { Message, Reply } from "./exchange.ts";
import { unanswered } from "./failures.ts";

function urlOf({ destination, prefix, url }: Address, target: string): string {
  const origin = "socketPath" in destination ? "http://localhost" : new URL(url).origin;
  return origin + prefix + target;
}

/** As `exchange`, for a streamed body and a short reply. */
export async function uploadOnBun(address: Address, message: Message): Promise<Reply> {
  const { destination, token } = address;
  const { method, target, headers, signal } = message;
  const source = new AbortController();
  const ending = AbortSignal.any(signal ? [signal, source.signal] : [source.signal]);

  async function* pieces(): AsyncGenerator<Uint8Array> {
    try {
      for await (const piece of message.body as AsyncIterable<Uint8Array>) {
        // Bun goes on asking for more after the request has ended.
        if (ending.aborted) return;
        yield piece;
      }
    } catch (failure) {
      // The request must not end normally, or the server would keep half a file.
      source.abort(failure);
    }
  }

  const options = {
    method,
    headers: { ...headers, authorization: `Bearer ${token}` },
    body: pieces(),
    redirect: "manual",
    signal: ending,
    timeout: false,
    ...("socketPath" in destination
      ? { unix: destination.socketPath }
      : { tls: { ca: destination.ca } }),
  } as const;
  try {
    const response = await fetch(urlOf(address, target), options);
    const bytes = new Uint8Array(await response.arrayBuffer());
    const body = (async function* () {
      yield bytes;
    })();
    return {
      status: response.status,
      header: (name) => response.headers.get(name) ?? undefined,
      body,
    };
  } catch (cause) {
    throw ending.aborted ? ending.reason : unanswered(address, cause as Error);
  } finally {
    // A refusal can come while the upload is still on its way.
    source.abort();
  }
}
