import type { ComponentType } from "preact";
import type { abilitiesOf } from "../api/session.ts";
import type { IconName } from "../components/icon.tsx";
import { AuditPage } from "./audit/page.tsx";
import { InboxPage } from "./inbox/page.tsx";
import { PolicyPage } from "./policy/page.tsx";
import { RunsPage } from "./runs/page.tsx";
import { SandboxesPage } from "./sandboxes/page.tsx";

interface PageEntry {
  name: IconName;
  title: string;
  View: ComponentType<{ id?: string }>;
  needs?: { ability: keyof ReturnType<typeof abilitiesOf>; why: string };
}

export const pages: PageEntry[] = [
  { name: "inbox", title: "Inbox", View: InboxPage },
  { name: "runs", title: "Runs", View: RunsPage },
  {
    name: "sandboxes",
    title: "Sandboxes",
    View: SandboxesPage,
    needs: { ability: "execute", why: "Sandboxes are for agent and admin tokens." },
  },
  {
    name: "policy",
    title: "Policy",
    View: PolicyPage,
    needs: { ability: "review", why: "The policy is for approver and admin tokens." },
  },
  {
    name: "audit",
    title: "Audit",
    View: AuditPage,
    needs: {
      ability: "audit",
      why: "The audit log covers every tenant, so it takes an admin token that has no tenant.",
    },
  },
];
