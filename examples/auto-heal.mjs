// Auto-heal against a server on loopback, whose tokens expire after one request.
import { once } from "node:events";
import { createServer } from "node:http";
import { backOff, openBank } from "reasoningbank";

let valid = "";
const server = createServer((request, response) => {
  if (request.url === "/login") {
    valid = crypto.randomUUID();
    return response.end(valid);
  }
  const known = request.headers.authorization === `Bearer ${valid}`;
  valid = "";
  response.writeHead(known ? 200 : 401).end(known ? "shipped" : "Session expired");
}).listen(0, "127.0.0.1");
await once(server, "listening");
const address = `http://127.0.0.1:${server.address().port}`;

let token = "stale";
async function getOrder(id) {
  const response = await fetch(`${address}/orders/${id}`, { headers: { authorization: `Bearer ${token}` } });
  if (response.ok) return response.text();
  throw Object.assign(new Error(await response.text()), { response });
}
async function signIn() {
  token = await (await fetch(`${address}/login`)).text();
}

const bank = await openBank({ bank: ":memory:", project: "support" });
const healed = bank.heal(getOrder, {
  safeToRepeat: true,
  remedies: [
    { name: "reload the saved token", on: "auth", apply: () => undefined },
    { name: "sign in", on: "auth", apply: signIn },
    backOff(),
  ],
  onFailure: ({ trouble, tried }) =>
    console.log(`${trouble.class}: tried ${tried.map(({ remedy }) => remedy).join(", then ")}`),
});

// The first call tries the remedies in order. The second starts with the one that worked.
console.log(await healed("ORD-1041"));
console.log(await healed("ORD-2207"));

console.log((await bank.stats()).heals);
await bank.close();
server.close();
