import type { Run } from "../../api/types.ts";
import { Badge, lookOfRun } from "../../components/badge.tsx";
import { Plain } from "../../components/plain.tsx";
import { ShortValue } from "../../components/short-value.tsx";
import { linkTo } from "../../location.ts";

const mostCharacters = 300;

/** What has become of the run of an item that is closed. */
export function Sequel({ run }: { run: Run }) {
  const message = run.error?.message ?? "";
  return (
    <div class="step">
      <p>
        <a href={linkTo("runs", run.id)}>Its run</a> <Badge look={lookOfRun(run)} />
      </p>
      {message && (
        <p class="small">
          <Plain text={message.slice(0, mostCharacters)} />
          {message.length > mostCharacters && "…"}
        </p>
      )}
      {run.value !== undefined && <ShortValue label="Returned" value={run.value} />}
    </div>
  );
}
