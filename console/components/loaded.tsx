import type { ComponentChildren } from "preact";
import { ApiError } from "../api/client.ts";
import type { Resource } from "../hooks/use-resource.ts";
import { Empty } from "./empty.tsx";
import { ErrorNotice } from "./notice.tsx";

interface Props<Data> {
  resource: Resource<Data>;
  /** Such as "run", for when there is none. */
  what: string;
  children: (data: Data) => ComponentChildren;
}

/** Shows a resource once it has come, and until then why it has not. */
export function Loaded<Data>({ resource, what, children }: Props<Data>) {
  const { data, error, reload } = resource;
  if (data !== undefined) return <>{children(data)}</>;
  if (!error) return <p class="loading">Loading…</p>;
  if (error instanceof ApiError && error.status === 404) {
    return (
      <Empty icon="search" title={`No such ${what}`}>
        It may have been erased, or belong to another tenant.
      </Empty>
    );
  }
  return (
    <div class="stack padded">
      <ErrorNotice error={error} />
      <div>
        <button type="button" onClick={reload}>
          Try again
        </button>
      </div>
    </div>
  );
}
