import { createRunner } from "mantlet";

/** A codec whose token is the state itself, so that a test can read and edit it. */
export const transparentCodec = {
  encode: (state) => structuredClone(state),
  decode: (token) => structuredClone(token),
};

export const transparentRunner = createRunner({ continuationCodec: transparentCodec });

/** Storage for `createStoredContinuationCodec`, with the names of the operations it was asked for. */
export function createMemoryStorage() {
  const records = new Map();
  const claims = new Map();
  const operations = [];
  const storage = {
    async set(key, record) {
      operations.push("set");
      records.set(key, structuredClone(record));
    },
    async acquire(key, claimId) {
      operations.push("acquire");
      if (!records.has(key) || claims.has(key)) return undefined;
      claims.set(key, claimId);
      return structuredClone(records.get(key));
    },
    async consume(key, claimId) {
      operations.push("consume");
      if (claims.get(key) !== claimId) return;
      claims.delete(key);
      records.delete(key);
    },
    async release(key, claimId) {
      operations.push("release");
      if (claims.get(key) === claimId) claims.delete(key);
    },
  };
  return { storage, records, operations };
}
