// Checks on the address of a service that the package calls. No message here repeats an address or
// a header, since either may hold a secret.

const LOOPBACK = /^(localhost|127(\.\d+){3}|\[::1\])$/;
const MAX_TIMEOUT_MS = 2 ** 31 - 1;

/** Makes the error to throw. */
type Refuse = (message: string) => Error;

export function isLoopback(url: URL): boolean {
  return LOOPBACK.test(url.hostname);
}

/** `name` is that of the option. */
export function checkedUrl(
  name: string,
  given: string | URL,
  allowInsecureHttp: boolean | undefined,
  refuse: Refuse,
): URL {
  if (!URL.canParse(String(given))) throw refuse(`${name} must be a URL.`);
  const url = new URL(given);
  if (url.username || url.password) {
    throw refuse(`${name} must not hold credentials. Send them in headers.`);
  }
  const mayBePlain = allowInsecureHttp === true || isLoopback(url);
  if (url.protocol === "https:" || (url.protocol === "http:" && mayBePlain)) return url;
  throw refuse(`${name} must use HTTPS, or HTTP on loopback or with allowInsecureHttp.`);
}

/** With their names in lowercase. */
export function checkedHeaders(
  name: string,
  given: Record<string, string> | undefined,
  refuse: Refuse,
): Record<string, string> {
  try {
    return Object.fromEntries(new Headers(given));
  } catch {
    throw refuse(`${name} must be valid HTTP names and values.`);
  }
}

export function checkTimeout(timeoutMs: number, refuse: Refuse): void {
  if (Number.isInteger(timeoutMs) && timeoutMs >= 1 && timeoutMs <= MAX_TIMEOUT_MS) return;
  throw refuse(`timeoutMs must be an integer from 1 to ${MAX_TIMEOUT_MS}.`);
}
