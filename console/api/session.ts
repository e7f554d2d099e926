// The token lives in sessionStorage, so it ends with the tab, and no other site can make the
// browser send it.

import { Observable } from "../hooks/observable.ts";
import type { Me } from "./types.ts";

const key = "mantlet.token";

export interface Session {
  token?: string;
  /** Why the last one ended, unless its user ended it. */
  farewell?: string;
}

export const session = new Observable<Session>({ token: sessionStorage.getItem(key) ?? undefined });

export function signIn(token: string): void {
  sessionStorage.setItem(key, token);
  session.set({ token });
}

export function signOut(farewell?: string): void {
  sessionStorage.removeItem(key);
  session.set({ farewell });
}

/** A map that is emptied when the token changes, so that the next user finds nothing in it. */
export function sessionMap<Value>(): Map<string, Value> {
  const map = new Map<string, Value>();
  session.subscribe(() => map.clear());
  return map;
}

/** The server decides. This only spares people from controls that would be refused. */
export function abilitiesOf({ role, tenant }: Me) {
  return {
    review: role !== "agent",
    execute: role !== "approver",
    audit: role === "admin" && !tenant,
  };
}
