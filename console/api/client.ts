import { parseJson } from "../text/json.ts";
import { session, signOut } from "./session.ts";

export class ApiError extends Error {
  /** 0 if no reply came. */
  readonly status: number;
  readonly code: string;

  constructor(status: number, code: string, message: string) {
    super(message);
    this.status = status;
    this.code = code;
  }
}

export interface Options {
  method?: string;
  body?: BodyInit;
  accept?: string;
  signal?: AbortSignal;
  /** In place of the session's. */
  token?: string;
}

type Query = Record<string, string | number | undefined>;

/** Empty values are left out. */
export function withQuery(path: string, query: Query): string {
  const pairs = Object.entries(query)
    .filter(([, value]) => value !== undefined && value !== "")
    .map(([name, value]) => `${name}=${encodeURIComponent(String(value))}`);
  if (pairs.length === 0) return path;
  return `${path}${path.includes("?") ? "&" : "?"}${pairs.join("&")}`;
}

/** A template tag that keeps each value within one segment of the path. */
export function route(parts: TemplateStringsArray, ...values: (string | number)[]): string {
  return String.raw(parts, ...values.map((value) => encodeURIComponent(value)));
}

async function refusalOf(response: Response): Promise<ApiError> {
  // A proxy's error is not JSON.
  const body = await response.json().catch(() => undefined);
  const message = body?.error?.message ?? `The server answered with ${response.status}.`;
  return new ApiError(response.status, body?.error?.code ?? "", message);
}

/** `path` follows `/v1/`. Throws ApiError unless the reply is a success. */
export async function send(path: string, options: Options = {}): Promise<Response> {
  const { token = session.value.token, accept = "application/json", ...init } = options;
  if (token === undefined) throw new ApiError(401, "", "Nobody is signed in.");
  const headers = { authorization: `Bearer ${token}`, accept };
  // The address is relative, so that a proxy can serve Mantlet under a prefix.
  const response = await fetch(`v1/${path}`, { ...init, headers }).catch(() => {
    throw new ApiError(0, "", "The server cannot be reached.");
  });
  if (response.ok) return response;
  if (response.status === 401 && token === session.value.token) {
    signOut("The server does not accept that token. It may have expired or been revoked.");
  }
  throw await refusalOf(response);
}

export async function get<Reply>(path: string, options?: Options): Promise<Reply> {
  const response = await send(path, options);
  return parseJson(await response.text()) as Reply;
}

export function post<Reply>(path: string, body: object = {}): Promise<Reply> {
  return get(path, { method: "POST", body: JSON.stringify(body) });
}
