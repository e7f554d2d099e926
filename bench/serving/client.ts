// A client on node:http. `fetch` takes several times the CPU, which the server would then lack.

import { Agent, type IncomingMessage, request } from "node:http";
import { text } from "node:stream/consumers";

const agent = new Agent({ keepAlive: true });

interface Page {
  items: unknown[];
  nextPageToken?: string;
}

/** A reply that is not a success is an error. */
export class Client {
  readonly url: string;
  readonly token: string;

  constructor(url: string, token: string) {
    this.url = url;
    this.token = token;
  }

  async get<Reply>(path: string): Promise<Reply> {
    return JSON.parse(await this.send("GET", path));
  }

  async post<Reply>(path: string, body: object = {}): Promise<Reply> {
    return JSON.parse(await this.send("POST", path, JSON.stringify(body)));
  }

  async send(method: string, path: string, body?: string): Promise<string> {
    const options = { method, agent, headers: { authorization: `Bearer ${this.token}` } };
    const response = await new Promise<IncomingMessage>((resolve, reject) => {
      request(this.url + path, options, resolve)
        .on("error", reject)
        .end(body);
    });
    const reply = await text(response);
    const { statusCode = 0 } = response;
    if (statusCode >= 300) throw new Error(`${method} ${path} gave ${statusCode}: ${reply}`);
    return reply;
  }

  /** How many items a list has, over all its pages. `path` has a query. */
  async countItems(path: string): Promise<number> {
    let count = 0;
    for (let next: string | undefined = ""; next !== undefined; ) {
      const page: Page = await this.get(path + next);
      count += page.items.length;
      next = page.nextPageToken && `&pageToken=${encodeURIComponent(page.nextPageToken)}`;
    }
    return count;
  }

  /** The client of a new token. */
  async as(terms: { role: string; tenant?: string }): Promise<Client> {
    const { token } = await this.post<{ token: string }>("/v1/tokens", terms);
    return new Client(this.url, token);
  }
}
