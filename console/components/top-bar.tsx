import { connection } from "../api/live.ts";
import { signOut } from "../api/session.ts";
import { useObservable } from "../hooks/observable.ts";
import { useMe } from "../hooks/use-me.ts";
import { linkTo } from "../location.ts";
import { pages } from "../pages/index.ts";
import { toggleTheme } from "../theme.ts";
import { Icon } from "./icon.tsx";
import { Plain } from "./plain.tsx";

const connectionWords = {
  connecting: "Connecting",
  live: "Live",
  polling: "Polling",
  offline: "Offline",
};

function Connection() {
  const state = useObservable(connection);
  return (
    <>
      <span class={`connection ${state}`}>{connectionWords[state]}</span>
      <div role="status" class="offline-banner">
        {state === "offline" && (
          <p>The server cannot be reached, so this page may be out of date. Trying again…</p>
        )}
      </div>
    </>
  );
}

interface Props {
  current: string;
  /** How many items wait in the inbox, such as "3" or "50+". */
  waiting: string;
}

export function TopBar({ current, waiting }: Props) {
  const me = useMe();
  const open = pages.filter(({ needs }) => !needs || me.can[needs.ability]);
  return (
    <header class="top-bar">
      <span class="brand" title={`Version ${me.version}`}>
        <img src="console/icon.svg" alt="" /> Mantlet
      </span>
      <nav aria-label="Pages">
        {open.map(({ name, title }) => (
          <a key={name} href={linkTo(name)} aria-current={name === current ? "page" : undefined}>
            <Icon name={name} />
            {title}
            {name === "inbox" && <span class="tally">{waiting}</span>}
          </a>
        ))}
      </nav>
      <Connection />
      <span class="identity">
        <Plain text={me.principal.id} />
        <span class="muted small">
          <Plain text={[me.role, me.tenant].filter(Boolean).join(" · ")} />
        </span>
      </span>
      <button type="button" class="quiet" title="Switch light and dark" onClick={toggleTheme}>
        <Icon name="theme" />
      </button>
      <button type="button" class="quiet" title="Sign out" onClick={() => signOut()}>
        <Icon name="leave" />
      </button>
    </header>
  );
}
