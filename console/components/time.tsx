import { Observable, useObservable } from "../hooks/observable.ts";
import { dateAndTime, fromNow } from "../text/format.ts";

const ticks = new Observable(0);
setInterval(() => ticks.set(ticks.value + 1), 20_000);

/** Such as "3 minutes ago". */
export function Time({ at }: { at: string }) {
  useObservable(ticks);
  return (
    <time dateTime={at} title={dateAndTime(at)}>
      {fromNow(at, Date.now())}
    </time>
  );
}
