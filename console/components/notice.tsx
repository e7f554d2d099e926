import type { ComponentChildren } from "preact";
import { ApiError } from "../api/client.ts";
import type { Tone } from "./badge.tsx";
import { Icon, type IconName } from "./icon.tsx";
import { Plain } from "./plain.tsx";

const icons: Record<Tone, IconName> = {
  good: "check",
  bad: "alert",
  waiting: "clock",
  busy: "again",
  neutral: "lock",
};

interface Props {
  tone: Tone;
  icon?: IconName;
  role?: "alert" | "status";
  children: ComponentChildren;
}

export function Notice({ tone, icon = icons[tone], role, children }: Props) {
  return (
    <div class={`notice ${tone}`} role={role}>
      <Icon name={icon} />
      <div>{children}</div>
    </div>
  );
}

/** What the server's message leaves unsaid, by its code. */
const advice: Record<string, string> = {
  "approval.already_decided": "Someone answered first, so your answer was not recorded.",
  "approval.expired": "The time to answer has run out, so the call will not be made.",
  "approval.not_an_approver": "Ask someone whose token has one of the roles that the rule names.",
  "approval.own_request": "The rule wants a second person, so ask a colleague.",
  "auth.forbidden": "Sign in with a token that may do this.",
};

export function ErrorNotice({ error }: { error?: Error }) {
  if (!error) return null;
  return (
    <Notice tone="bad" role="alert">
      <Plain text={error.message} /> {error instanceof ApiError && advice[error.code]}
    </Notice>
  );
}
