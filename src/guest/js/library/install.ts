// The standard library beyond bare QuickJS. Every run is forked from the heap that this file
// leaves behind, so `stubs/` holds only thin entry points. The work is in `units/`, each of which
// is evaluated when a program first needs it.

import { installConsole } from "./stubs/console.ts";
import { installEcmaScript } from "./stubs/ecmascript.ts";
import { installLocaleMethods } from "./stubs/locale.ts";
import { installWebGlobals } from "./stubs/web.ts";

/** Call once, before the built-ins are frozen. */
export function installLibrary(): void {
  installConsole();
  installEcmaScript();
  installLocaleMethods();
  installWebGlobals();
}
