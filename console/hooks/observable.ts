import { useLayoutEffect, useState } from "preact/hooks";

/** A value that outlives the components that show it. */
export class Observable<Value> {
  value: Value;
  readonly #listeners = new Set<(value: Value) => void>();

  constructor(value: Value) {
    this.value = value;
  }

  set(value: Value): void {
    this.value = value;
    for (const listener of this.#listeners) listener(value);
  }

  /** Returns the function that ends the subscription. */
  subscribe(listener: (value: Value) => void): () => void {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  }
}

export function useObservable<Value>(observable: Observable<Value>): Value {
  const [, setSeen] = useState(observable.value);
  useLayoutEffect(() => {
    setSeen(observable.value);
    return observable.subscribe(setSeen);
  }, [observable]);
  return observable.value;
}
