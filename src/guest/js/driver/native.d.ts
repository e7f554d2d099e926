/** What the driver needs of interpreter/natives.h, beyond what the library and the prelude do. */
interface Native {
  /** Returns a cell without its types. Throws if it is neither JavaScript nor TypeScript. */
  translate(file: string, source: string): string;
  /** Runs a script. One that may await gives a promise of `{value}`. */
  evaluate(file: string, code: string, mayAwait: boolean): unknown;
  /** The frames of a stack that lie in cells, at the positions that the user wrote. */
  programFrames(stack: string): string;
  /** The line of that cell from which this was reached, or 0. */
  currentLineIn(file: string): number;
  runJobs(): void;
  /** It may return early. */
  sleep(delayMs: number): void;
  /** The engine adds each promise that is rejected with no handler, and again if it gets one. */
  rejections: [promise: Promise<unknown>, isHandled: boolean][];
  /** Sends a message, and returns the answer. Both are JSON. */
  askHost(message: string): string;

  /** The engine's number for the kind of an object, which no prototype can disguise. */
  classOf(object: object): number;
  /** The names of an object's `#private` members, which then work as any key does. */
  privateKeys(object: object): symbol[];
  /** Its own keys but the first `count`, which can be millions of indexes. */
  keysAfter(object: object, count: number): (string | symbol)[];
  /** How many of its properties are not as an assignment would have made them. */
  countUnusual(object: object): number;

  /** These throw an error that has `errno`. With no length, `read` takes the rest of a file. */
  read(descriptor: number, length?: number): ArrayBuffer;
  seek(descriptor: number, offset: number): void;
  write(descriptor: number, data: string | ArrayBuffer): void;
  readFile(path: string): ArrayBuffer;
  writeFile(path: string, data: string | ArrayBuffer, appends: boolean): void;
  examine(path: string): [mode: number, size: number, modifiedAtMs: number];
  listFolder(path: string): string[];
  makeFolder(path: string): void;
  removeFolder(path: string): void;
  removeFile(path: string): void;
  rename(from: string, to: string): void;
}
