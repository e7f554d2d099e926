import { createContext } from "preact";
import { useContext } from "preact/hooks";
import { abilitiesOf } from "../api/session.ts";
import type { Me } from "../api/types.ts";

export const MeContext = createContext<Me | undefined>(undefined);

export function useMe(): Me & { can: ReturnType<typeof abilitiesOf> } {
  const me = useContext(MeContext);
  if (!me) throw new Error("Nobody is signed in.");
  return { ...me, can: abilitiesOf(me) };
}
