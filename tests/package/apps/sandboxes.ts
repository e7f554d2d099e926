import { connect, createGuard, createRunner, type Execution, Sandbox, ServerError } from "mantlet";

export async function chartOf(csv: Uint8Array, signal: AbortSignal): Promise<string | undefined> {
  await using box = await Sandbox.getOrCreate("chat-42", { ttlSeconds: 3600 });
  const done: Execution = await box.execute("plot(crm.find(7))", {
    files: { "sales.csv": csv },
    hostFunctions: { crm: { find: async (id: number) => ({ id }) } },
    onApproval: (held) => box.approve(held),
    signal,
  });
  // @ts-expect-error: the option is timeoutMs.
  await box.execute("1", { timeout: 5 });
  return done.displays[0]?.["image/png"];
}

export async function answerOf(url: string, token: string): Promise<number | string> {
  try {
    const result = await connect(url, token).run<number>({ source: "return 42" });
    return result.status === "completed" ? result.value : result.runId;
  } catch (error) {
    if (error instanceof ServerError) return error.code;
    throw error;
  }
}

export async function bothGuards(): Promise<void> {
  await createRunner({ guard: await createGuard() }).run({ source: "", waitForApproval: true });
  const own = await createGuard({ policyPath: "policy.yaml" });
  // @ts-expect-error: a server takes no other guard than its own.
  connect().createRunner({ guard: own });
}
