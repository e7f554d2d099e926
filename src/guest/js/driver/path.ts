// The part of Node's `path` that goes with `fs`.

import { process } from "./streams.ts";

export function checkedPath(path: unknown): string {
  if (typeof path === "string") return path;
  throw new TypeError("The path must be a string.");
}

function isAbsolute(path: string): boolean {
  return checkedPath(path).startsWith("/");
}

/** The root keeps its one. */
function withoutLastSlashes(path: string): string {
  let end = checkedPath(path).length;
  while (end > 1 && path[end - 1] === "/") end--;
  return path.slice(0, end);
}

function normalize(path: string): string {
  const root = isAbsolute(path) ? "/" : "";
  const steps: string[] = [];
  for (const step of path.split("/")) {
    if (step === "" || step === ".") continue;
    if (step === ".." && steps.length > 0 && steps.at(-1) !== "..") steps.pop();
    else if (step !== ".." || root === "") steps.push(step);
  }
  const normal = root + steps.join("/") || ".";
  return path.endsWith("/") && normal !== "/" ? `${normal}/` : normal;
}

function join(...paths: string[]): string {
  return normalize(paths.map(checkedPath).filter(Boolean).join("/"));
}

function resolve(...paths: string[]): string {
  const all = [process.cwd(), ...paths];
  return withoutLastSlashes(join(...all.slice(all.findLastIndex(isAbsolute))));
}

function basename(path: string, suffix = ""): string {
  const name = withoutLastSlashes(path).split("/").at(-1) as string;
  return name.endsWith(suffix) ? name.slice(0, name.length - suffix.length) : name;
}

function dirname(path: string): string {
  const slash = withoutLastSlashes(path).lastIndexOf("/");
  return slash < 0 ? "." : path.slice(0, slash) || "/";
}

function extname(path: string): string {
  const name = basename(path);
  const dot = name.lastIndexOf(".");
  return dot > 0 && name !== ".." ? name.slice(dot) : "";
}

export const path = { basename, dirname, extname, isAbsolute, join, normalize, resolve, sep: "/" };
