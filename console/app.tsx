import { useEffect, useErrorBoundary } from "preact/hooks";
import { ApiError } from "./api/client.ts";
import { follow } from "./api/live.ts";
import { identify } from "./api/me.ts";
import { session, signOut } from "./api/session.ts";
import { Empty } from "./components/empty.tsx";
import { Heading } from "./components/heading.tsx";
import { Loaded } from "./components/loaded.tsx";
import { ErrorNotice } from "./components/notice.tsx";
import { TopBar } from "./components/top-bar.tsx";
import { useObservable } from "./hooks/observable.ts";
import { MeContext, useMe } from "./hooks/use-me.ts";
import { useResource } from "./hooks/use-resource.ts";
import { type Place, place } from "./location.ts";
import { PendingContext, usePending } from "./pages/inbox/pending.ts";
import { pages } from "./pages/index.ts";
import { SignIn } from "./pages/sign-in.tsx";

function Page({ page: name, id }: Place) {
  const me = useMe();
  const [fault, forgetFault] = useErrorBoundary();
  useEffect(forgetFault, [id]);
  if (fault) return <ErrorNotice error={new Error(`This page cannot be shown. ${fault}`)} />;

  const page = pages.find((each) => each.name === name);
  if (page && (!page.needs || me.can[page.needs.ability])) return <page.View id={id} />;
  return (
    <div class="page">
      <Heading level={1}>{page?.title ?? "Not found"}</Heading>
      <Empty icon={page ? "lock" : "search"} title={page ? "Not with this token" : "No such page"}>
        {page?.needs?.why ?? "Choose one from the menu."}
      </Empty>
    </div>
  );
}

function Shell() {
  const { can } = useMe();
  const { page, id } = useObservable(place);
  const pending = usePending();
  const waiting = `${pending.data?.items.length || ""}${pending.data?.nextPageToken ? "+" : ""}`;

  useEffect(() => {
    const stop = new AbortController();
    follow(can.review, stop.signal);
    return () => stop.abort();
  }, []);
  useEffect(() => {
    const title = pages.find(({ name }) => name === page)?.title ?? "Not found";
    document.title = `${waiting && `(${waiting}) `}${title} · Mantlet`;
    return () => {
      document.title = "Mantlet";
    };
  }, [page, waiting]);

  return (
    <PendingContext.Provider value={pending}>
      <TopBar current={page} waiting={waiting} />
      <main>
        <Page key={page} page={page} id={id} />
      </main>
    </PendingContext.Provider>
  );
}

function SignedIn() {
  const me = useResource("me", () => identify());
  useEffect(() => {
    if (me.error instanceof ApiError && me.error.status === 403) signOut(me.error.message);
  }, [me.error]);
  return (
    <Loaded resource={me} what="server">
      {(identity) => (
        <MeContext.Provider value={identity}>
          <Shell />
        </MeContext.Provider>
      )}
    </Loaded>
  );
}

export function App() {
  const { token, farewell } = useObservable(session);
  return token ? <SignedIn key={token} /> : <SignIn farewell={farewell} />;
}
