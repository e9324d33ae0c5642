// Access control: the Host and Origin headers, tokens, and rate limits.

import type { Socket } from "node:net";
import type { HttpBindings } from "@hono/node-server";
import type { Context } from "../../core/context.ts";
import { describeBank } from "../../features/serve/address.ts";
import { ALL_NAMESPACES, type Grant } from "../../features/sync/access/grant.ts";
import type { ServerOwner } from "../../features/sync/access/owner.ts";
import { canAccessNamespace, findToken, hasTokens } from "../../features/sync/access/tokens.ts";
import { NAMESPACE_HEADER } from "../../features/sync/replica/protocol.ts";
import { BankError } from "../../model/error.ts";
import { isLoopback } from "../../settings/bank-address.ts";

const MAX_NAMESPACE_LENGTH = 200;
/** A caller may spend this many seconds of its rate at once. */
const BURST_SECONDS = 4;
const MAX_CALLERS = 10_000;

export interface AuthenticatedCaller {
  grant: Grant;
  namespace: string;
  /** The token's id, when there is one. */
  token?: string;
  /** The namespaces that the token is for. */
  namespaces?: string[];
}

const parseUrl = (address: string) => (URL.canParse(address) ? new URL(address) : undefined);

/** Refuses cross-origin requests, unless the settings allow their origin. */
export function checkOrigin(request: Request, { settings }: Context): void {
  const origin = request.headers.get("Origin");
  if (origin === null || settings["server.origins"].includes(origin)) return;
  if (parseUrl(origin)?.host === request.headers.get("Host")?.toLowerCase()) return;
  throw new BankError(
    "forbidden",
    "Pages of that origin may not call this server. See the setting server.origins.",
  );
}

/**
 * Guards against DNS rebinding: a page can point its own host name at this machine, but cannot hide that name.
 * Once tokens are required, such a page gains nothing, so a proxy may pass on any name.
 */
export async function checkHost(request: Request, context: Context): Promise<void> {
  const host = parseUrl(`http://${request.headers.get("Host")}`)?.hostname ?? "";
  if (isLoopback(host) || (await hasTokens(context))) return;
  throw new BankError(
    "forbidden",
    "Without tokens, this server answers only as localhost. See `reasoningbank tokens`.",
  );
}

function readNamespace(request: Request): string | undefined {
  const header = request.headers.get(NAMESPACE_HEADER);
  // Percent-encoded, since a header carries only ASCII.
  const query =
    header === null
      ? new URL(request.url).search
      : `namespace=${header.replace(/[+&]/g, encodeURIComponent)}`;
  const name = new URLSearchParams(query).get("namespace") ?? undefined;
  if (
    name === undefined ||
    (name.trim() !== "" && name.length <= MAX_NAMESPACE_LENGTH && !/\p{Cc}/u.test(name))
  )
    return name;
  throw new BankError(
    "invalid_input",
    `A namespace's name takes 1 to ${MAX_NAMESPACE_LENGTH} printable characters.`,
  );
}

/** Finds what a request may do, and where. Only a server on loopback has an `owner`. */
export async function authenticateRequest(
  request: Request,
  socket: Socket,
  context: Context,
  owner: ServerOwner | undefined,
): Promise<AuthenticatedCaller> {
  const secret = /^Bearer +(\S+)$/i.exec(request.headers.get("Authorization") ?? "")?.[1];
  const token = secret === undefined ? undefined : await findToken(context, secret);
  if (token) {
    const [only, other] = token.namespaces;
    const fallback = only && !other && only !== ALL_NAMESPACES ? only : describeBank(context).namespace;
    const namespace = readNamespace(request) ?? fallback;
    if (canAccessNamespace(token, namespace))
      return {
        grant: { scope: token.scope, contributor: token.name },
        namespace,
        token: token.id,
        namespaces: token.namespaces,
      };
    throw new BankError(
      "forbidden",
      `This token is for ${token.namespaces.join(", ")}, and not for the namespace "${namespace}". Name one of those.`,
    );
  }
  if (!owner || (await hasTokens(context))) {
    throw new BankError(
      "unauthorized",
      secret === undefined
        ? "This server needs a token. Set REASONINGBANK_TOKEN, or send it in the Authorization header."
        : "The token is unknown or revoked. Ask whoever runs the server for a new one.",
    );
  }
  if (!(await owner.sent(socket, secret))) {
    throw new BankError(
      "unauthorized",
      "This server answers only the account that started it. If that is you, open the link that it printed. Any other caller needs a token: see `reasoningbank tokens`.",
    );
  }
  return { grant: { scope: "admin" }, namespace: readNamespace(request) ?? describeBank(context).namespace };
}

/** A token bucket for each caller. The returned function throws when the caller's bucket is empty. */
export function createRateLimiter(perSecond: number, now: () => number): (caller: string) => void {
  const buckets = new Map<string, { left: number; at: number }>();
  const capacity = perSecond * BURST_SECONDS;
  return (caller) => {
    const at = now();
    const before = buckets.get(caller) ?? { left: capacity, at };
    const left = Math.min(capacity, before.left + (Math.max(0, at - before.at) * perSecond) / 1000);
    if (left < 1)
      throw new BankError(
        "rate_limited",
        `That is over ${perSecond} requests a second. Slow down, or raise server.rate.`,
      );
    if (buckets.size >= MAX_CALLERS && !buckets.has(caller)) buckets.clear();
    buckets.set(caller, { left: left - 1, at });
  };
}

export type HonoEnv = {
  Bindings: HttpBindings;
  Variables: { operation?: string; caller?: AuthenticatedCaller };
};
