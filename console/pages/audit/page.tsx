import { useState } from "preact/hooks";
import { withQuery } from "../../api/client.ts";
import type { AuditEntry } from "../../api/types.ts";
import { Empty } from "../../components/empty.tsx";
import { Heading } from "../../components/heading.tsx";
import { Loaded } from "../../components/loaded.tsx";
import { MoreButton } from "../../components/more-button.tsx";
import { useList } from "../../hooks/use-list.ts";
import { Chain } from "./chain.tsx";
import { EntryRow, toneByType } from "./entry-row.tsx";

type Search = Record<string, string | undefined>;

function Entries({ search }: { search: Search }) {
  const list = useList<AuditEntry>(withQuery("audit", search));
  const isFiltered = Object.values(search).some(Boolean);
  const none = isFiltered ? (
    <Empty icon="search" title={list.data?.nextPageToken ? "No recent match" : "No entry matches"}>
      Entries hold ids, names, rules and reasons, but never arguments or results.
    </Empty>
  ) : (
    <Empty icon="audit" title="The log is empty">
      Each decision, approval and outcome will be recorded here.
    </Empty>
  );
  return (
    <section class="card" aria-label="Entries">
      <Loaded resource={list} what="log">
        {({ items }) =>
          items.length === 0
            ? none
            : items.map((entry) => <EntryRow key={entry.sequence} entry={entry} />)
        }
      </Loaded>
      <MoreButton list={list} label="Search older entries" />
    </section>
  );
}

function Log({ runId }: { runId?: string }) {
  const [search, setSearch] = useState<Search>({ runId });
  // So that the same search, made again, finds what is new.
  const [searches, setSearches] = useState(0);
  const submit = (event: Event) => {
    event.preventDefault();
    const fields = [...new FormData(event.target as HTMLFormElement)];
    setSearch(Object.fromEntries(fields.map(([name, text]) => [name, String(text).trim()])));
    setSearches(searches + 1);
  };
  return (
    <>
      <form class="search" onSubmit={submit}>
        <label>
          Text
          <input name="q" type="search" placeholder="A tool, a person, a rule…" />
        </label>
        <label>
          Type
          <input name="type" list="entry-types" placeholder="Any" autocomplete="off" />
        </label>
        <label>
          Run
          <input name="runId" defaultValue={runId} placeholder="Any" autocomplete="off" />
        </label>
        <button type="submit" class="primary">
          Search
        </button>
        <datalist id="entry-types">
          {Object.keys(toneByType).map((type) => (
            <option key={type} value={type} />
          ))}
        </datalist>
      </form>
      <Entries key={searches} search={search} />
    </>
  );
}

/** `id` is that of a run whose entries to begin with. */
export function AuditPage({ id }: { id?: string }) {
  return (
    <div class="page">
      <header>
        <Heading level={1}>Audit</Heading>
        <h2 class="subtitle">Every decision, each sealed together with the one before</h2>
      </header>
      <Chain />
      <Log key={id} runId={id} />
    </div>
  );
}
