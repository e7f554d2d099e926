import assert from "node:assert/strict";
import { SERVER } from "../stage.mjs";

export default (stage) => {
  async function post(path, body) {
    const headers = { authorization: `Bearer ${stage.env.TOKEN}` };
    return (await fetch(SERVER + path, { method: "POST", headers, body })).json();
  }
  return {
    "mantlet connect --stop": async ({ run }) => {
      await stage.stop();
      await run({ after: "unset MANTLET_URL MANTLET_TOKEN" });
    },
    "tokens revoke": async ({ run }) => {
      const { id } = await stage.mantlet("tokens create --role agent");
      stage.fill({ "tok_3fa9…": id });
      await run({ prints: /bob/ });
    },
    "// POST /v1/runs": async ({ text }) => {
      await stage.sh("mantlet serve &");
      let runId;
      for (const exchange of text.split("\n\n")) {
        const [, path, body, shown] = /^\/\/ POST (\S+)\n(.*)\n\/\/ → ([\s\S]*)/.exec(exchange);
        const reply = await post(path.replace("6f1c…", runId), body);
        const certain = shown.replaceAll(/\n\/\/|"id": "6f1c…",|, …|…/g, "");
        assert.partialDeepStrictEqual(reply, JSON.parse(certain));
        runId = reply.id;
      }
    },
  };
};
