import { messageOf } from "../failures.ts";

export interface AdapterConformanceCase {
  name: string;
  /** It fails by throwing. */
  run(): unknown;
}

export interface AdapterConformanceResult {
  name: string;
  status: "passed" | "failed";
  error?: string;
}

/** Runs an application's own checks of an adapter, in order, and reports on each. */
export async function runAdapterConformanceSuite(
  cases: readonly AdapterConformanceCase[],
): Promise<{ passed: boolean; results: AdapterConformanceResult[] }> {
  const results: AdapterConformanceResult[] = [];
  for (const each of cases) {
    try {
      await each.run();
      results.push({ name: each.name, status: "passed" });
    } catch (thrown) {
      results.push({ name: each.name, status: "failed", error: messageOf(thrown) });
    }
  }
  return { passed: results.every(({ status }) => status === "passed"), results };
}
