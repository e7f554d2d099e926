// The part of Node's `fs` that data work needs, with its names and its error codes.

import { decoded, type Encoding, encoded } from "./encodings.ts";
import { checkedPath } from "./path.ts";
import { readRestOfInput, STDIN } from "./streams.ts";

const CODES: Record<number, string> = {
  1: "EPERM",
  2: "ENOENT",
  13: "EACCES",
  16: "EBUSY",
  17: "EEXIST",
  18: "EXDEV",
  20: "ENOTDIR",
  21: "EISDIR",
  22: "EINVAL",
  27: "EFBIG",
  28: "ENOSPC",
  30: "EROFS",
  36: "ENAMETOOLONG",
  39: "ENOTEMPTY",
  40: "ELOOP",
};
const TYPE_BITS = 0o170000;
const FOLDER = 0o040000;
const FILE = 0o100000;

/** As in Node, half a character becomes U+FFFD. The host returns no file whose name is not UTF-8. */
function nameOf(path: unknown): string {
  return checkedPath(path).toWellFormed();
}

/** Makes a system call, and words its failure as Node does. */
function attempt<Result>(syscall: string, path: unknown, call: (path: string) => Result): Result {
  const name = nameOf(path);
  try {
    return call(name);
  } catch (failure) {
    const error = failure as Error & { errno?: number };
    if (error.errno === undefined) throw error;
    const code = CODES[-error.errno] ?? "EIO";
    error.message = `${code}: ${error.message.toLowerCase()}, ${syscall} '${path}'`;
    throw Object.assign(error, { code, syscall, path });
  }
}

export class Stats {
  mode: number;
  size: number;
  mtimeMs: number;

  constructor(path: string) {
    [this.mode, this.size, this.mtimeMs] = attempt("stat", path, native.examine);
  }

  get mtime(): Date {
    return new Date(this.mtimeMs);
  }

  isFile(): boolean {
    return (this.mode & TYPE_BITS) === FILE;
  }

  isDirectory(): boolean {
    return (this.mode & TYPE_BITS) === FOLDER;
  }
}

function readFileSync(path: string | number, options?: Encoding) {
  const isInput = path === STDIN || path === "/dev/stdin";
  return decoded(isInput ? readRestOfInput() : attempt("open", path, native.readFile), options);
}

function write(path: string, data: unknown, options: Encoding, appends: boolean): void {
  const bytes = encoded(data, options);
  attempt("open", path, (checked) => native.writeFile(checked, bytes, appends));
}

function writeFileSync(path: string, data: unknown, options?: Encoding & { flag?: string }): void {
  const flag = options?.flag ?? "w";
  if (flag !== "w" && flag !== "a") throw new TypeError(`The flag '${flag}' is neither w nor a.`);
  write(path, data, options, flag === "a");
}

function appendFileSync(path: string, data: unknown, options?: Encoding): void {
  write(path, data, options, true);
}

function copyFileSync(from: string, to: string): void {
  writeFileSync(to, readFileSync(from));
}

function statSync(path: string, options?: { throwIfNoEntry?: boolean }): Stats | undefined {
  if (options?.throwIfNoEntry === false && !existsSync(path)) return undefined;
  return new Stats(path);
}

function existsSync(path: string): boolean {
  try {
    attempt("stat", path, native.examine);
    return true;
  } catch {
    return false;
  }
}

interface Listing {
  recursive?: boolean;
  withFileTypes?: boolean;
}

function readdirSync(path: string, options?: Listing): (string | Stats)[] {
  const names = attempt("scandir", path, native.listFolder).sort();
  // The loop goes on to the names that it adds.
  for (const name of options?.recursive ? names : []) {
    if (!new Stats(`${path}/${name}`).isDirectory()) continue;
    for (const inner of readdirSync(`${path}/${name}`)) names.push(`${name}/${inner}`);
  }
  if (!options?.withFileTypes) return names;
  return names.map((name) => Object.assign(new Stats(`${path}/${name}`), { name }));
}

function mkdirSync(path: string, options?: { recursive?: boolean }): void {
  if (options?.recursive) {
    const parent = path.replace(/[^/]*\/*$/, "");
    if (parent !== "" && !existsSync(parent)) mkdirSync(parent, options);
    if (existsSync(path) && new Stats(path).isDirectory()) return;
  }
  attempt("mkdir", path, native.makeFolder);
}

function unlinkSync(path: string): void {
  attempt("unlink", path, native.removeFile);
}

function rmdirSync(path: string): void {
  attempt("rmdir", path, native.removeFolder);
}

function rmSync(path: string, options?: { recursive?: boolean; force?: boolean }): void {
  if (options?.force && !existsSync(path)) return;
  if (options?.recursive && new Stats(path).isDirectory()) {
    for (const name of readdirSync(path)) rmSync(`${path}/${name}`, options);
    rmdirSync(path);
  } else {
    unlinkSync(path);
  }
}

function renameSync(from: string, to: string): void {
  const destination = nameOf(to);
  attempt("rename", from, (checked) => native.rename(checked, destination));
}

const operations = {
  appendFileSync,
  copyFileSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmdirSync,
  rmSync,
  statSync,
  unlinkSync,
  writeFileSync,
};

type Operation = (...args: unknown[]) => unknown;

function asynchronous(wrap: (operation: Operation) => Operation): Record<string, Operation> {
  const wrapped = Object.entries(operations).map(([name, operation]) => [
    name.replace(/Sync$/, ""),
    wrap(operation as Operation),
  ]);
  return Object.fromEntries(wrapped);
}

function withPromise(operation: Operation): Operation {
  return async (...args) => operation(...args);
}

function withCallback(operation: Operation): Operation {
  return (...args) => {
    const callback = args.pop();
    if (typeof callback !== "function") {
      throw new TypeError("The last argument must be a callback. `fs.promises` needs none.");
    }
    try {
      native.enqueue(callback.bind(undefined, null, operation(...args)));
    } catch (error) {
      native.enqueue(callback.bind(undefined, error));
    }
  };
}

export const fs = {
  ...operations,
  ...asynchronous(withCallback),
  existsSync,
  promises: asynchronous(withPromise),
};
