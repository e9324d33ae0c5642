// Uses each bundled library and each binary once. `installed.sh` runs it beside the installed package.
import assert from "node:assert/strict";
import { execFile, spawn } from "node:child_process";
import { createHash } from "node:crypto";
import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";
import { promisify } from "node:util";
import { openBank } from "reasoningbank";
import { experience } from "reasoningbank/ai";

const PACKAGE = "node_modules/reasoningbank";
const BIN = "node_modules/.bin/reasoningbank";
const cli = async (args, env) =>
  (await promisify(execFile)(BIN, args, { env: { ...process.env, ...env } })).stdout;
const firstLine = async (stream) => (await once(createInterface(stream), "line"))[0];
const run = { task: "Ship it", steps: [{ tool: "bash", input: "make ship", output: "no", exitCode: 2 }] };

// The main job.
for (const bank of ["bank.db", process.env.POSTGRES].filter(Boolean)) {
  const options = ["--bank", bank, "--namespace", `installed-${process.pid}`];
  await cli(["learn", `${PACKAGE}/examples/history`, ...options]);
  const error = ["--error", "sh: 1: checkup: not found", "--project", "shop"];
  assert.match(await cli(["recall", ...error, ...options]), /npm ci/);
}
assert.match(readFileSync(`${PACKAGE}/dist/LICENSES.md`, "utf8"), /^## zod /m);

// Files of lessons, and trading's prices and charts.
writeFileSync("a.yaml", "title: Use pnpm\nwhen: installing\ncontent: Run pnpm install.\n");
writeFileSync("a.md", "# Use tabs\n\nIndent with tabs.\n");
for (const file of ["a.yaml", "a.md"])
  assert.equal(JSON.parse(await cli(["lessons", "add", file, "--json"])).added, 1);
await cli(["trade", `${PACKAGE}/examples/trading/generated-prices.csv`, "--html", "trade.html"]);
assert.match(readFileSync("trade.html", "utf8"), /<svg/);

// Each model provider, through a proxy. One server on loopback plays them all.
const answer = JSON.stringify({ reasons: ["It failed."], result: "failure", lessons: [] });
const REPLIES = {
  "/chat/completions": () => ({
    choices: [{ index: 0, message: { content: answer }, finish_reason: "stop" }],
  }),
  "/messages": () => ({
    type: "message",
    content: [{ type: "text", text: answer }],
    usage: { input_tokens: 1, output_tokens: 1 },
  }),
  ":generateContent": () => ({
    candidates: [{ content: { parts: [{ text: answer }] }, finishReason: "STOP" }],
  }),
  "/embeddings": ({ input }) => ({
    data: input.map((one) => ({ embedding: [...new Int8Array(createHash("sha256").update(one).digest())] })),
  }),
};
const hosts = [];
const models = createServer(async (request, response) => {
  hosts.push(request.headers.host);
  const [, reply] = Object.entries(REPLIES).find(([path]) => request.url.endsWith(path));
  const body = reply(JSON.parse(await text(request)));
  response.setHeader("content-type", "application/json").end(JSON.stringify(body));
});
models.on("connect", (_request, socket) => {
  socket.write("HTTP/1.1 200 OK\r\n\r\n");
  models.emit("connection", socket);
});
await once(models.listen(0, "127.0.0.1"), "listening");
const address = `http://127.0.0.1:${models.address().port}`;
writeFileSync("run.json", JSON.stringify(run));
for (const provider of ["anthropic", "openai", "google", "compatible"]) {
  const env = { HTTP_PROXY: address, REASONINGBANK_LLM_URL: `http://${provider}.invalid` };
  const options = ["--bank", `${provider}.db`];
  await cli(["learn", "run.json", ...options]);
  await cli(["reflect", "--llm", `${provider}:any`, ...options], env);
  assert(hosts.includes(`${provider}.invalid`), `${provider} was not asked`);
}

// An embedding API, and enough vectors for an index.
const large = await openBank({
  bank: "large.db",
  embedder: "openai:any",
  settings: { "embed.url": address },
});
await large.lessons.add(
  Array.from({ length: 4200 }, (_, n) => ({ key: `n${n}`, title: `n${n}`, when: `w${n}`, content: `c${n}` })),
);
assert((await large.embed()).models[0].indexed > 0, "no vector is in the index");
await large.close();
models.close().closeAllConnections();

// Sync over QUIC, and over HTTPS with a certificate.
for (const transport of ["quic", "https"]) {
  const [desk, laptop] = await Promise.all(["a", "b"].map((name) => openBank({ bank: transport + name })));
  assert(experience(desk).middleware);
  await desk.lessons.add({ title: transport, when: "syncing", content: "It arrived." });
  await desk.sync.addPeer({ name: "laptop", key: await laptop.sync.key(), projects: "all" });
  const node = await desk.sync.listen({ listen: "127.0.0.1:0", transport });
  await laptop.sync.addPeer({ name: "desk", key: await desk.sync.key(), address: node.address });
  await laptop.sync.once({ transport });
  assert.equal((await laptop.lessons.list())[0]?.title, transport);
  await node.close();
  await Promise.all([desk.close(), laptop.close()]);
}

// MCP, with a schema's own message.
const mcp = spawn(BIN, ["mcp"]);
const params = { name: "recall", arguments: { task: 1 } };
mcp.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", id: 1, method: "tools/call", params })}\n`);
const toolReply = await firstLine(mcp.stdout);
mcp.stdin.end();
assert.match(toolReply, /expected string/);

// The server: its dashboard, metrics, log and OTLP receiver.
const field = (number, ...parts) => {
  const bytes = Buffer.concat(parts.map((part) => Buffer.from(part)));
  const { length } = bytes;
  return Buffer.from([
    (number << 3) | 2,
    ...(length < 128 ? [length] : [length | 128, length >> 7]),
    ...bytes,
  ]);
};
const attributes = Object.entries({ "gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": "lookup" });
const span = field(
  2,
  field(1, Buffer.alloc(16, 1)),
  field(2, Buffer.alloc(8, 1)),
  ...attributes.map(([key, value]) => field(9, field(1, key), field(2, field(1, value)))),
);
const server = spawn(BIN, ["serve", "--port", "0", "--json", "--bank", "served.db"]);
const log = text(server.stderr);
try {
  let url;
  for await (const line of createInterface(server.stdout)) {
    url = /http:[^"]{1,99}/.exec(line)?.[0];
    if (url) break;
  }
  const get = async (path) => (await fetch(new URL(path, url))).text();
  assert.match(await get("/"), /<script/);
  assert.match(await get("/metrics"), /process_cpu_seconds_total/);
  const headers = { "content-type": "application/x-protobuf" };
  await fetch(new URL("/v1/traces", url), { method: "POST", headers, body: field(1, field(2, span)) });
} finally {
  server.kill();
}
assert.match(await log, /"level":"info"/);
assert.equal(JSON.parse(await cli(["stats", "--json", "--bank", "served.db"])).runs, 1);
// QUIC's sockets cannot be closed.
process.exit(0);
