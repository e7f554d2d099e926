import { useState } from "preact/hooks";
import { sessionMap } from "../api/session.ts";

const drafts = sessionMap<string>();

/** What someone has typed. It is still there when they come back from another page. */
export function useDraft(key: string, initial = ""): [string, (text: string) => void] {
  const [, setLatest] = useState("");
  const write = (text: string) => {
    drafts.set(key, text);
    setLatest(`${key} ${text}`);
  };
  return [drafts.get(key) ?? initial, write];
}
