// Runs once, in the zygote. The exports are what the worker's C++ calls (see realm.h).

import { revive, type TaggedSlot } from "../../../value/format.ts";
import { installLibrary } from "../library/install.ts";
import { defineBuiltIns } from "../library/stubs/define.ts";
import { harden } from "./harden.ts";
import { installTimers } from "./timers.ts";

export { flatten, flattenOwnProto, refusalOf } from "../../../value/format.ts";
export {
  declareNamespace,
  firstUnobservedCall,
  hostError,
  reportLines,
  settleCall,
} from "./bridge.ts";
export { describeThrown, syntaxError } from "./errors.ts";
export { fireTimer } from "./timers.ts";

export function reviveSlot(slot: TaggedSlot): unknown {
  return revive(slot, native);
}

installLibrary();
installTimers();
defineBuiltIns(globalThis, { input: undefined });
defineBuiltIns(Math, { random: native.random });
harden();
