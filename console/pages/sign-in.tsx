import { useLayoutEffect, useRef } from "preact/hooks";
import { ApiError } from "../api/client.ts";
import { identify } from "../api/me.ts";
import { signIn } from "../api/session.ts";
import { ErrorNotice, Notice } from "../components/notice.tsx";
import { useAction } from "../hooks/use-action.ts";

async function tryToken(token: string): Promise<void> {
  if (!/^[ -~]+$/.test(token)) {
    throw new Error("A token has only letters, digits and punctuation. Copy it again.");
  }
  try {
    await identify(token);
  } catch (error) {
    if (!(error instanceof ApiError) || error.status !== 401) throw error;
    throw new Error("The server does not accept this token. It is unknown, expired or revoked.");
  }
  signIn(token);
}

export function SignIn({ farewell }: { farewell?: string }) {
  const field = useRef<HTMLInputElement>(null);
  const action = useAction();
  useLayoutEffect(() => field.current?.focus(), []);
  const submit = (event: Event) => {
    event.preventDefault();
    action.run(() => tryToken(field.current?.value.trim() ?? ""));
  };
  return (
    <main class="sign-in">
      <form class="card stack" onSubmit={submit}>
        <img src="console/icon.svg" alt="" />
        <div>
          <h1>Sign in to Mantlet</h1>
          <p class="muted">See what your agents ask to do, and decide.</p>
        </div>
        {farewell && !action.error && (
          <Notice tone="waiting" role="alert">
            {farewell}
          </Notice>
        )}
        <label>
          Token
          <input ref={field} type="password" autocomplete="off" required />
        </label>
        <ErrorNotice error={action.error} />
        <button type="submit" class="primary">
          Sign in
        </button>
        <p class="muted small">The token stays in this tab, until you close it or sign out.</p>
      </form>
      <section class="stack muted small" aria-label="Getting a token">
        <p>
          <strong>First time here?</strong> The server saved an admin token as{" "}
          <code>admin.token</code> in its state folder, unless it was started with{" "}
          <code>MANTLET_TOKEN</code>. To make a token for a colleague:
        </p>
        <pre>mantlet tokens create --role approver</pre>
      </section>
    </main>
  );
}
