/** A parsed URL. Every part is already escaped. Null means absent, which differs from empty. */
export interface UrlRecord {
  scheme: string;
  username: string;
  password: string;
  host: string | null;
  /** Empty for the scheme's default port. */
  port: string;
  path: string;
  query: string | null;
  fragment: string | null;
}

/** The schemes that the standard calls special, which always have a host and a path. */
export const DEFAULT_PORTS = new Map([
  ["file", ""],
  ["ftp", "21"],
  ["http", "80"],
  ["https", "443"],
  ["ws", "80"],
  ["wss", "443"],
]);

export function isSpecial(url: UrlRecord): boolean {
  return DEFAULT_PORTS.has(url.scheme);
}

/** True of URLs such as `mailto:a@b`, whose path has no segments. */
export function hasOpaquePath(url: UrlRecord): boolean {
  return url.host === null && !url.path.startsWith("/");
}

export function hasCredentials(url: UrlRecord): boolean {
  return url.username !== "" || url.password !== "";
}

export function hostAndPort(url: UrlRecord): string {
  return (url.host ?? "") + prefixed(":", url.port);
}

/** Puts a delimiter before a part, unless the part is empty. */
export function prefixed(delimiter: string, part: string | null): string {
  return part ? delimiter + part : "";
}

export function serialize(url: UrlRecord): string {
  let text = `${url.scheme}:`;
  if (url.host !== null) {
    const credentials = hasCredentials(url) ? `${url.username}${prefixed(":", url.password)}@` : "";
    text += `//${credentials}${hostAndPort(url)}`;
  } else if (url.path.startsWith("//")) {
    // Otherwise the path would be read back as a host.
    text += "/.";
  }
  text += url.path;
  if (url.query !== null) text += `?${url.query}`;
  if (url.fragment !== null) text += `#${url.fragment}`;
  return text;
}

/** Splits at the first delimiter. The second half is null if there is none. */
export function cut(text: string, delimiter: string): [string, string | null] {
  const index = text.indexOf(delimiter);
  return index < 0 ? [text, null] : [text.slice(0, index), text.slice(index + 1)];
}
