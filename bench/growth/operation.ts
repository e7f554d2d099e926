/** Something whose cost should grow no faster than its work. */
export interface Operation {
  title: string;
  /** The smaller of the two sizes. The other is ten times that. */
  size: number;
  /** Set if the size is of what is already there, so that the work stays the same. */
  isSameWork?: true;
  /** Sets it up at a size, and returns one repetition, which checks its result. */
  prepare(size: number, resources: AsyncDisposableStack): Promise<() => Promise<void>>;
}
