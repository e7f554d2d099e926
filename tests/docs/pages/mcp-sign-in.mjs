import { startProtectedServer } from "../../mcp/support/authority.mjs";

export default async (stage) => {
  const { url, provider } = await startProtectedServer(stage.t);
  stage.fill({ "https://crm.example/mcp": url });
  stage.env.CRM_SECRET = "the-secret";
  provider.clients.set("mantlet", {
    client_id: "mantlet",
    client_secret: stage.env.CRM_SECRET,
    redirect_uris: ["http://127.0.0.1:8765/callback"],
  });

  /** Plays the browser, for a login that has just started. */
  async function signIn(login) {
    const job = stage.lastJob;
    const browse = job.until(() => /^http\S+(?=\n)/m.exec(job.output()));
    await Promise.all([login, browse.then(([address]) => fetch(address))]);
  }
  return {
    "mantlet mcp login": ({ run }) => signIn(run({ prints: /signed out: crm/ })),
    "clientId:": async ({ run }) => {
      await run();
      await signIn(stage.sh("mantlet mcp login crm"));
    },
  };
};
