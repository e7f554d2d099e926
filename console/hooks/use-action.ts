import { useRef, useState } from "preact/hooks";

export interface Action {
  isBusy: boolean;
  error?: Error;
  /** Does nothing while an earlier one is in progress, so a double click acts once. */
  run: (work: () => Promise<unknown>) => Promise<void>;
}

/** Something that a person asks the server to do. */
export function useAction(): Action {
  const [state, setState] = useState<Omit<Action, "run">>({ isBusy: false });
  const isBusy = useRef(false);
  const run: Action["run"] = async (work) => {
    if (isBusy.current) return;
    isBusy.current = true;
    setState({ isBusy: true });
    try {
      await work();
      setState({ isBusy: false });
    } catch (error) {
      setState({ isBusy: false, error: error as Error });
    } finally {
      isBusy.current = false;
    }
  };
  return { ...state, run };
}
