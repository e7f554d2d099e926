import { useRef } from "preact/hooks";
import { get, withQuery } from "../../api/client.ts";
import type { AuditVerdict } from "../../api/types.ts";
import { Card } from "../../components/card.tsx";
import { ErrorNotice, Notice } from "../../components/notice.tsx";
import { Plain } from "../../components/plain.tsx";
import { useResource } from "../../hooks/use-resource.ts";
import { count } from "../../text/format.ts";

function Verdict({ verdict }: { verdict: AuditVerdict }) {
  const { ok, entries, head, problem, prunedThrough } = verdict;
  if (!ok) {
    return (
      <Notice tone="bad" role="alert">
        <strong>The chain is broken at entry {problem?.sequence}.</strong>{" "}
        <Plain text={problem?.message ?? ""} />
      </Notice>
    );
  }
  return (
    <Notice tone="good" role="status">
      <strong>The chain holds</strong> through {count(entries, "entry", "entries")}.
      {!!prunedThrough && ` Retention has erased those up to ${prunedThrough}.`}
      {entries > 0 && (
        <p class="small">
          Its head is <Plain text={`${head.sequence}:${head.mac}`} isCode />
        </p>
      )}
    </Notice>
  );
}

export function Chain() {
  const field = useRef<HTMLInputElement>(null);
  const verify = () =>
    get<AuditVerdict>(withQuery("audit/verify", { head: field.current?.value.trim() }));
  const { data, error, isLoading, reload } = useResource("chain", verify);
  const submit = (event: Event) => {
    event.preventDefault();
    reload();
  };
  return (
    <Card title="Chain">
      <div class="stack padded">
        {isLoading && <Notice tone="busy">Checking every seal…</Notice>}
        {!isLoading && (error ? <ErrorNotice error={error} /> : data && <Verdict verdict={data} />)}
        <form class="search" onSubmit={submit}>
          <label>
            <span>
              An earlier head{" "}
              <span class="muted">(optional; it shows if the newest entries were cut off)</span>
            </span>
            <input ref={field} class="mono" placeholder="SEQUENCE:MAC" autocomplete="off" />
          </label>
          <button type="submit">Verify again</button>
        </form>
      </div>
    </Card>
  );
}
