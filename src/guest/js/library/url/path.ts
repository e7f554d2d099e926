import { percentEncode } from "./percent.ts";
import type { UrlRecord } from "./record.ts";

/** A Windows drive such as `C:`, which a file URL treats as its root. */
const DRIVE = /^[a-z][:|]$/i;

export function startsWithDrive(path: string): boolean {
  return /^[a-z][:|](\/|$)/i.test(path);
}

/** Resolves `reference` against the path `base`, removing `.` and `..` segments. */
export function resolvePath(url: UrlRecord, base: string, reference: string): string {
  const isFile = url.scheme === "file";
  const segments = base.split("/").slice(1);
  const goUp = () => {
    const isAtDrive = isFile && segments.length === 1 && DRIVE.test(segments[0] as string);
    if (!isAtDrive) segments.pop();
  };

  const relative = reference.replace(/^\//, "");
  if (isFile && startsWithDrive(relative)) segments.length = 0;
  else if (relative === reference) goUp();
  else segments.length = isFile && DRIVE.test(segments[0] ?? "") ? 1 : 0;

  const steps = percentEncode(relative, "path").split("/");
  for (const [index, step] of steps.entries()) {
    const dots = step.replace(/%2e/gi, ".");
    if (dots === "..") goUp();
    if (dots === "." || dots === "..") {
      if (index === steps.length - 1) segments.push("");
    } else {
      const isDrive = isFile && segments.length === 0 && DRIVE.test(step);
      segments.push(isDrive ? step.replace("|", ":") : step);
    }
  }
  return `/${segments.join("/")}`;
}
