// The references of run-js-v1 that need no slot.

export const UNDEFINED = -1;
export const HOLE = -2;
export const NAN = -3;
export const INFINITY = -4;
export const NEGATIVE_INFINITY = -5;
export const NEGATIVE_ZERO = -6;
export const SPARSE_MARKER = -7;
