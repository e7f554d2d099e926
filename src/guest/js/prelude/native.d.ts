/** What the prelude needs of natives.cpp, beyond what the library does. */
interface Native {
  random(): number;
  /** See engine/overridable.h. */
  makeOverridable(object: object): void;
  /** Throws if the value cannot cross to the host. */
  encode(value: unknown): string;
  /** The size limit, if these encoded arguments pass it, or else 0. */
  limitPassedBy(encodedArguments: string): number;
  /** The line of the program from which this was reached, or 0. */
  currentLine(): number;
  /** Returns the index under which the call will be settled. */
  startCall(path: string, encodedArguments: string, line: number): number;
  callAndWait(path: string, encodedArguments: string, line: number): unknown;
  /** Returns the id under which the timer will fire, once. */
  setTimer(delayMs: number): number;
  clearTimer(id: number): void;
  /** With `begin`, the `Decoding` of the value that is being decoded. */
  item(reference: number): unknown;
  begin(value: object): void;
}
