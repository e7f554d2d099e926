// What the `http:` tools send.

import assert from "node:assert/strict";
import { test } from "node:test";
import { openShop, startService } from "./support/service.mjs";

const REFUSED = "http.arg_invalid";
const FORM = { "Content-Type": "application/x-www-form-urlencoded" };
const AWKWARD = "a/b?c=d&e#f %2e+{id};é";

function schema(properties, ...required) {
  return { type: "object", properties, required };
}

test("arguments that no placeholder takes are the body of a POST and the query of a GET", async (t) => {
  const { url, requests } = await startService(t);
  const { call } = await openShop({
    refund: { method: "POST", url: `${url}/orders/{id}/refund` },
    list: {
      url: `${url}/orders?v=2&after={after}`,
      inputSchema: schema({ after: {}, tag: { type: "array" }, limit: { default: 20 } }),
    },
  });
  assert.deepEqual(await call("refund", { id: 7, lines: [{ sku: "x" }] }), { value: { ok: true } });
  await call("list", { tag: ["a b", "c"] });
  await call("list", { after: 9, limit: 1 });
  assert.deepEqual(
    requests.map(({ method, url, body }) => [method, url, body]),
    [
      ["POST", "/orders/7/refund", '{"lines":[{"sku":"x"}]}'],
      ["GET", "/orders?v=2&tag=a%20b&tag=c&limit=20", ""],
      ["GET", "/orders?v=2&after=9&limit=1", ""],
    ],
  );
  assert.equal(requests[0].headers["content-type"], "application/json");
});

test("a body is filled as JSON, as a form or as text", async (t) => {
  const { url, requests } = await startService(t);
  const post = (body, type) => ({
    method: "POST",
    url,
    body,
    headers: type ? { "Content-Type": type } : {},
  });
  const { call } = await openShop({
    json: {
      ...post({ order: { n: "{n}", note: "Re: {text}", extra: "{extra}" }, live: true }),
      inputSchema: schema({ n: {}, text: {}, extra: {} }),
    },
    form: post(undefined, "application/x-www-form-urlencoded"),
    text: post("Re: {text}", "text/plain"),
    whole: post("{order}"),
  });
  await call("json", { n: 2, text: '","live":false' });
  await call("form", { note: "a&admin=1" });
  await call("text", { text: "two\nlines" });
  await call("whole", { order: { id: 1 } });
  assert.deepEqual(
    requests.map(({ body }) => body),
    [
      JSON.stringify({ order: { n: 2, note: 'Re: ","live":false' }, live: true }),
      "note=a%26admin%3D1",
      "Re: two\nlines",
      '{"id":1}',
    ],
  );
});

test("an argument stays one value in a path, a query and a header", async (t) => {
  const { url, requests } = await startService(t);
  const { call } = await openShop({
    get: { url: `${url}/files/{id}/meta?q={q}`, headers: { "X-Note": "<{note}>" } },
  });
  await call("get", { id: AWKWARD, q: `${AWKWARD}\r\n`, note: "a: b, c", [AWKWARD]: 1 });
  const seen = new URL(requests[0].url, url);
  assert.deepEqual(seen.pathname.split("/").map(decodeURIComponent), [
    "",
    "files",
    AWKWARD,
    "meta",
  ]);
  assert.deepEqual(Object.fromEntries(seen.searchParams), { q: `${AWKWARD}\r\n`, [AWKWARD]: "1" });
  assert.equal(requests[0].headers["x-note"], "<a: b, c>");
});

test("an argument that cannot stay a value is refused, and nothing is sent", async (t) => {
  const { url, requests } = await startService(t);
  const { call } = await openShop({
    get: { url: `${url}/{id}?tenant=a`, headers: { "X-Note": "{note}", Cookie: "lang={lang}" } },
    listed: { method: "POST", url, inputSchema: schema({ amount: {} }) },
  });
  const fine = { id: "a..b", note: "n", lang: "en" };
  for (const change of [
    ...["..", ".", "", "/", "a/../../b", "..\\b", "..;x", "a\0", null, {}, [1]].map((id) => ({
      id,
    })),
    { note: "a\r\nX-Admin: 1" },
    { lang: "en; admin=1" },
    { tenant: "b" },
    { "Tenant[]": "b" },
    { other: ["a", "b"] },
    { other: "x".repeat(70_000) },
  ]) {
    const { code } = await call("get", { ...fine, ...change });
    assert.equal(code, REFUSED, JSON.stringify(change).slice(0, 80));
  }
  assert.match((await call("listed", { amount: 1, admin: true })).message, /"admin" is not one/);
  assert.match((await call("get", 7)).message, /as one object/);
  assert.equal(requests.length, 0);

  assert.ok((await call("get", fine)).value);
  assert.ok((await call("listed", { amount: 1 })).value);
});

test("a key that a service may take for another by its case is refused", async (t) => {
  const { url, requests } = await startService(t);
  const properties = { amount: {}, order: schema({ sku: {} }), id: {}, ID: {} };
  const { call } = await openShop({
    open: { method: "POST", url, inputSchema: { properties, additionalProperties: true } },
    bare: { method: "POST", url: `${url}/{id}` },
  });
  for (const [tool, input] of [
    ["open", { Amount: 999 }],
    ["open", { amount: 1, Amount: 999 }],
    ["open", { order: { SKU: "x" } }],
    ["bare", { id: 1, ID: 2 }],
    ["bare", { id: 1, amount: 1, Amount: 999 }],
    ["bare", { id: 1, lines: [{ amount: 1, AMOUNT: 999 }] }],
  ]) {
    assert.match((await call(tool, input)).message, /only by case/, JSON.stringify(input));
  }
  assert.equal(requests.length, 0);
  assert.ok((await call("open", { amount: 1, Note: "n", id: 1, ID: 2 })).value);
  assert.ok((await call("bare", { id: 1, Amount: 1, lines: [{ amount: 1 }] })).value);
});

test("no unlisted argument changes the method or a parameter that the tool sets", async (t) => {
  const { url, requests } = await startService(t);
  const fixed = `${url}/?tenant_id=acme`;
  const { call } = await openShop({
    get: { url: fixed },
    json: { method: "POST", url: fixed },
    form: { method: "POST", url: fixed, headers: FORM },
    whole: { method: "POST", url: fixed, body: "{order}" },
    listed: { method: "POST", url: fixed, inputSchema: schema({ _method: {}, tenant_id: {} }) },
  });
  const send = (tool, input) => call(tool, tool === "whole" ? { order: input } : input);
  const tools = ["get", "json", "form", "whole"];
  for (const tool of tools) {
    for (const name of ["tenant_id", "tenant.id", "_method", ".method", "_HttpMethod"]) {
      assert.equal((await send(tool, { [name]: "DELETE" })).code, REFUSED, `${tool} ${name}`);
    }
  }
  assert.equal(requests.length, 0);
  for (const tool of tools) assert.ok((await send(tool, { method: "card" })).value, tool);
  assert.ok((await call("listed", { _method: "PUT", tenant_id: "b" })).value);
});

test("each call has an idempotency key of its own, which no argument replaces", async (t) => {
  const { url, requests } = await startService(t);
  const headers = { "Idempotency-Key": "{idempotencyKey}" };
  const { call } = await openShop({ pay: { method: "POST", url, headers } });
  await call("pay", { idempotencyKey: "mine" });
  await call("pay", { idempotencyKey: "mine" });
  const keys = requests.map((request) => request.headers["idempotency-key"]);
  assert.equal(new Set([...keys, "mine", undefined]).size, 4);
});

test("the policy judges a call before it is sent", async (t) => {
  const { url, requests } = await startService(t);
  const when = { "server.transport": "http", "arguments.amount": { greaterThan: 100 } };
  const policy = { rules: [{ id: "large", effect: "deny", when }] };
  const { call } = await openShop({ pay: { method: "POST", url } }, { policy });
  assert.match((await call("pay", { amount: 101 })).message, /denied \(large/);
  await call("pay", { amount: 100 });
  assert.deepEqual(
    requests.map(({ body }) => body),
    ['{"amount":100}'],
  );
});

test("a mistake in a tool is reported when the file is read", async () => {
  const url = "https://shop.example";
  for (const [tool, message] of [
    [{ url: "https://{host}/a" }, /url: An argument cannot choose the host/],
    [{ url: `${url}{path}` }, /cannot choose the host/],
    [{ url: "{url}" }, /Give an http/],
    [{ url: "https://kim:pw@shop.example" }, /belong in `headers`/],
    [{ url: `${url}?{name}=1` }, /can only be a value/],
    [{ url, headers: { Host: "{host}" } }, /writes this header by itself/],
    [{ url, headers: { "X-A": "a\nb" } }, /line break/],
    [{ url, body: {} }, /A GET has no body/],
    [{ url, method: "POST", body: '{"id": {id}}' }, /body: .* as a mapping/],
    [
      { url, method: "PUT", headers: { "Content-Type": "application/json" }, body: "[1]" },
      /mapping/,
    ],
    [{ url, method: "POST", headers: FORM, body: "id={id}" }, /as a mapping/],
    [{ url, method: "FETCH" }, /method/],
    [{ url: `${url}/{idd}`, inputSchema: schema({ id: {} }) }, /no property "idd"/],
  ]) {
    await assert.rejects(openShop({ tool }), message);
  }
});
