// Files that travel inside an execution's JSON.

import { isObject } from "../../options.ts";
import type { InputFiles, OutputFile } from "./types.ts";

export interface WireFile {
  path: string;
  base64: string;
}

/** The server's. Far above it, the request could not even be written as one string. */
const MAX_BYTES = 100 * 1024 * 1024;

/** Undefined for what is neither text nor bytes. */
export function bytesOf(contents: unknown): Uint8Array | undefined {
  if (typeof contents === "string") return Buffer.from(contents);
  if (contents instanceof ArrayBuffer) return new Uint8Array(contents);
  if (!ArrayBuffer.isView(contents)) return undefined;
  return new Uint8Array(contents.buffer, contents.byteOffset, contents.byteLength);
}

function toBase64({ buffer, byteOffset, byteLength }: Uint8Array): string {
  return Buffer.from(buffer, byteOffset, byteLength).toString("base64");
}

function listOf(files: InputFiles): { path: string; bytes?: unknown; base64?: string }[] {
  if (Array.isArray(files)) return files;
  if (!isObject(files) || Symbol.iterator in files) {
    throw new TypeError("files must be an object of contents by path, or a list of {path, bytes}.");
  }
  return Object.entries(files).map(([path, bytes]) => ({ path, bytes }));
}

export function toWireFiles(files: InputFiles): WireFile[] {
  let total = 0;
  return listOf(files).map((file) => {
    const { path } = file;
    if (file.bytes === undefined && typeof file.base64 === "string") {
      return { path, base64: file.base64 };
    }
    const bytes = bytesOf(file.bytes);
    if (bytes === undefined) throw new TypeError(`The file "${path}" must be text or bytes.`);
    total += bytes.length;
    if (total <= MAX_BYTES) return { path, base64: toBase64(bytes) };
    throw new RangeError(
      `An execution takes up to 100 MiB of files. Send "${path}" with upload().`,
    );
  });
}

export class ReturnedFile implements OutputFile {
  readonly path: string;
  readonly bytes: Uint8Array;

  constructor({ path, base64 }: WireFile) {
    this.path = path;
    this.bytes = Buffer.from(base64, "base64");
  }

  get base64(): string {
    return toBase64(this.bytes);
  }

  text(): string {
    return new TextDecoder().decode(this.bytes);
  }

  /** Otherwise each byte would be written as a number. */
  toJSON(): WireFile {
    return { path: this.path, base64: this.base64 };
  }
}
