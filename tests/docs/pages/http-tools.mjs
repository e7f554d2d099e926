import assert from "node:assert/strict";

export default (stage) => {
  stage.env.ORDERS_TOKEN = "the-token";
  async function requestOf(call) {
    await stage.sh(`echo 'await ${call};' | mantlet run -`);
    const { method, url, headers, body } = stage.service.requests.at(-1);
    return { line: `${method} ${url} ${headers.authorization}`, body: body && JSON.parse(body) };
  }
  return {
    "Refunds part of an order": async ({ run }) => {
      await run();
      assert.deepEqual(await requestOf("orders.get({id: 7})"), {
        line: "GET /orders/7 Bearer the-token",
        body: "",
      });
      assert.deepEqual(await requestOf("orders.refund({id: 7, amount: 20})"), {
        line: "POST /orders/7/refund Bearer the-token",
        body: { amount: 20 },
      });
    },
    "variables: {id": async ({ text }) => {
      const tool = `{method: POST, url: "${stage.service.url}", ${text.trim()}}`;
      stage.write({ "mantlet.yaml": `http: {orders: {total: ${tool}}}` });
      const { body } = await requestOf("orders.total({id: 7})");
      assert.deepEqual(body.variables, { id: 7 });
    },
  };
};
