// The server of those who name none: MANTLET_URL's, or else one that `mantlet connect` starts.

import { childProcess, util } from "../builtins.ts";
import { nativeProgram } from "../native-files.ts";
import { ConnectionError } from "./errors.ts";
import { type Address, toAddress } from "./http/address.ts";
import { type Locator, Transport } from "./http/transport.ts";

const ENVIRONMENT_NAMES = { url: "MANTLET_URL", token: "MANTLET_TOKEN" };

/** By all that chooses the server. */
const transports = new Map<string, Transport>();

export function hasConfiguredServer(): boolean {
  return Boolean(process.env.MANTLET_URL?.trim());
}

/** The folder and the environment are those of now, so that it finds the same server each time. */
export function localServer(options: string[]): Locator {
  const { MANTLET_URL: _url, MANTLET_TOKEN: _token, ...env } = process.env;
  const surroundings = { cwd: process.cwd(), env };
  let asked: Promise<Address> | undefined;
  let known: Address | undefined;

  async function ask(): Promise<Address> {
    const program = nativeProgram();
    const execFile = util().promisify(childProcess().execFile);
    const words = ["connect", "--json", ...options];
    try {
      const { stdout } = await execFile(program, words, surroundings);
      known = toAddress(JSON.parse(stdout));
      return known;
    } catch (cause) {
      asked = undefined;
      const { stderr, message } = cause as Error & { stderr?: string };
      const why = `No server could be started. ${stderr?.trim() || message}`;
      throw new ConnectionError(why, "connection.no_server", { cause });
    }
  }

  return (failed) => {
    // Requests that fail together ask once.
    if (asked === undefined || (failed !== undefined && failed === known)) {
      known = undefined;
      asked = ask();
    }
    return asked;
  };
}

function configuredServer(): Locator {
  const { MANTLET_URL: url, MANTLET_TOKEN: token } = process.env;
  const address = toAddress({ url, token }, ENVIRONMENT_NAMES);
  return () => address;
}

export function defaultTransport(): Transport {
  const { MANTLET_URL, MANTLET_TOKEN, MANTLET_STATE_DIR } = process.env;
  const key = JSON.stringify([MANTLET_URL, MANTLET_TOKEN, MANTLET_STATE_DIR, process.cwd()]);
  const transport =
    transports.get(key) ??
    new Transport(hasConfiguredServer() ? configuredServer() : localServer([]));
  transports.set(key, transport);
  return transport;
}
