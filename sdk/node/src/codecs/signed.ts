import { raisingCoreErrors } from "../failures.ts";
import { native } from "../native.ts";
import { checkKeys, ONE_HOUR_MS, positiveInteger, secretBytes, stringToken } from "../options.ts";
import type {
  ContinuationCodec,
  ContinuationOperationContext,
  RunContinuationState,
  SignedContinuationCodecOptions,
} from "./types.ts";

interface SignedCodec extends ContinuationCodec<string> {
  encode(state: RunContinuationState, context?: ContinuationOperationContext): string;
  decode(token: string, context?: ContinuationOperationContext): RunContinuationState;
}

const OPTION_KEYS = ["secret", "verificationSecrets", "maxAgeMs", "maxTokenBytes", "clockSkewMs"];

/** Makes tokens in Run SDK's format. Whoever holds one can read every result in it. */
export function createSignedContinuationCodec(
  options: SignedContinuationCodecOptions,
): SignedCodec {
  checkKeys("Signed codec options", options, OPTION_KEYS);
  const {
    maxAgeMs = ONE_HOUR_MS,
    maxTokenBytes = 32 * 1024 * 1024,
    clockSkewMs = 60_000,
  } = options;
  if (!Number.isSafeInteger(clockSkewMs) || clockSkewMs < 0) {
    throw new TypeError("Continuation clockSkewMs must be a non-negative integer.");
  }
  const signer = native().createSigner({
    secrets: [options.secret, ...(options.verificationSecrets ?? [])].map(secretBytes),
    maxAgeMs: positiveInteger("Continuation maxAgeMs", maxAgeMs),
    maxTokenBytes: positiveInteger("Continuation maxTokenBytes", maxTokenBytes),
    clockSkewMs,
  });
  return {
    encode: (state) => raisingCoreErrors(() => native().sign(signer, JSON.stringify(state))),
    decode(token) {
      return JSON.parse(raisingCoreErrors(() => native().verify(signer, stringToken(token))));
    },
  };
}
