import { useMe } from "../hooks/use-me.ts";
import { Plain } from "./plain.tsx";

/** Says whose `things` this token sees, since an empty list may not mean that there are none. */
export function Reach({ things }: { things: string }) {
  const { role, tenant } = useMe();
  if (tenant) {
    return (
      <>
        This token sees only the {things} of the tenant <Plain text={tenant} />.
      </>
    );
  }
  if (role === "admin") return null;
  return (
    <>
      This token has no tenant, so it sees only {things} that have none. For a tenant's, use a token
      made with <code>--tenant</code>.
    </>
  );
}
