import { useEffect, useMemo } from "preact/hooks";
import { changes } from "../api/live.ts";
import type { Change } from "../api/types.ts";
import { Observable, useObservable } from "./observable.ts";

/** The least time between two reads that changes cause, however busy the server is. */
const restMs = 400;

interface State<Data> {
  /** It stays when a later read fails, so that nothing vanishes from under its reader. */
  data?: Data;
  error?: Error;
  isLoading: boolean;
}

export interface Resource<Data> extends State<Data> {
  reload: () => void;
  /** Runs `read` in turn with the other reads, so that an older reply never replaces a newer. */
  update: (read: (data?: Data) => Promise<Data> | Data) => Promise<void>;
}

export interface Freshness {
  /** Which changes concern it. Without this it is not live. */
  on?: (change: Change) => boolean;
  everyMs?: number;
}

function createReader<Data>(load: (data?: Data) => Promise<Data>) {
  const state = new Observable<State<Data>>({ isLoading: true });
  let last = Promise.resolve();
  let isDue = false;

  const update: Resource<Data>["update"] = (read) => {
    last = last.then(async () => {
      const { data } = state.value;
      state.set({ ...state.value, isLoading: true });
      try {
        state.set({ data: await read(data), isLoading: false });
      } catch (error) {
        state.set({ data, error: error as Error, isLoading: false });
      }
    });
    return last;
  };
  let rest = Promise.resolve();
  const reload = () => {
    if (isDue) return;
    isDue = true;
    rest = rest.then(async () => {
      isDue = false;
      await update(load);
      await new Promise((resolve) => setTimeout(resolve, restMs));
    });
  };
  return { state, update, reload };
}

/** Reads from the server, and starts afresh when `key` changes. `load` may depend on nothing else. */
export function useResource<Data>(
  key: string,
  load: (data?: Data) => Promise<Data>,
  { on, everyMs }: Freshness = {},
): Resource<Data> {
  const { state, update, reload } = useMemo(() => createReader(load), [key]);
  useEffect(() => {
    reload();
    return changes.subscribe((change) => {
      if (on && (!change || on(change))) reload();
    });
  }, [reload]);
  useEffect(() => {
    if (!everyMs) return;
    const timer = setInterval(() => document.hidden || reload(), everyMs);
    return () => clearInterval(timer);
  }, [reload, everyMs]);
  return { ...useObservable(state), update, reload };
}
