// The page's place is in the address's fragment, which a browser sends to no server.

import { signIn } from "./api/session.ts";
import { Observable } from "./hooks/observable.ts";

export interface Place {
  page: string;
  id?: string;
}

export function linkTo(page: string, id?: string): string {
  return id === undefined ? `#/${page}` : `#/${page}/${encodeURIComponent(id)}`;
}

/** Signs in by `#token=…` or `#/inbox/ID&token=…`, and keeps the token out of the tab's history. */
function takeToken(): void {
  const [, rest, token] = /^#(.*?)[?&]?token=([^&]*)$/.exec(location.hash) ?? [];
  if (token === undefined) return;
  history.replaceState(null, "", `#${rest || "/inbox"}`);
  if (token) signIn(decoded(token));
}

function decoded(text: string): string {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}

function readPlace(): Place {
  takeToken();
  const [, page, id] = location.hash.split("/");
  return { page: page || "inbox", id: id ? decoded(id) : undefined };
}

export const place = new Observable(readPlace());
addEventListener("hashchange", () => place.set(readPlace()));
