/** One of the two things that a row compares. */
export interface Side {
  name: string;
  /** Sets it up, checks that it gives the right result, and returns one repetition. */
  prepare(): Promise<() => unknown>;
}

export interface GateRow {
  title: string;
  subject: Side;
  peer: Side;
  /** The most that the subject may take, as a multiple of the peer's time. */
  target?: number;
}
