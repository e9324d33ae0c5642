import { createHash, randomBytes } from "node:crypto";
import type { Context } from "../../../core/context.ts";
import { BankError } from "../../../model/error.ts";
import type { Namespace, Store } from "../../../store/port.ts";
import { type AccessScope, ALL_NAMESPACES, SCOPES } from "./grant.ts";

/** Tokens are stored as records, not facts, so no export, replica or request can read them. */
const TOKEN_NAMESPACE = ".server";
const TOKENS = "tokens";
const NAME_PATTERN = /^[\p{L}\p{N}][\p{L}\p{N}_.@+-]{0,63}$/u;
const ID_LENGTH = 8;

export interface AccessToken {
  id: string;
  /** The contributor that it writes as. Tokens may share one, so that they can be rotated. */
  name: string;
  scope: AccessScope;
  namespaces: string[];
  createdAt: number;
  revokedAt?: number;
}

/** A token is 256 random bits, so a fast hash is enough. */
const hashSecret = (secret: string) => createHash("sha256").update(secret).digest("hex");

/** A server reads a token for every request. */
const tokenNamespaces = new WeakMap<Store, Namespace>();

function tokenNamespace({ store, replica }: Context): Namespace {
  if (!replica) {
    const namespace = tokenNamespaces.get(store) ?? store.namespace(TOKEN_NAMESPACE);
    tokenNamespaces.set(store, namespace);
    return namespace;
  }
  throw new BankError(
    "invalid_input",
    `Tokens are kept by the server at ${store.location}. Run this there, with --bank naming its own bank.`,
  );
}

/** Creates a token. The secret is returned only here: the bank stores its hash. */
export async function createToken(
  context: Context,
  { name, scope, namespaces }: Pick<AccessToken, "name" | "scope" | "namespaces">,
): Promise<AccessToken & { secret: string }> {
  if (!NAME_PATTERN.test(name) || context.redact(name) !== name) {
    throw new BankError(
      "invalid_input",
      "A token's name takes up to 64 letters, digits and _ . @ + -, such as ci-bot, and no secret.",
    );
  }
  if (!SCOPES.includes(scope))
    throw new BankError("invalid_input", `The scope is "${scope}", but must be ${SCOPES.join(", ")}.`);
  const secret = `rbk_${randomBytes(32).toString("base64url")}`;
  const hash = hashSecret(secret);
  const token = { id: hash.slice(0, ID_LENGTH), name, scope, namespaces, createdAt: context.now() };
  await tokenNamespace(context).write((writer) => writer.putRecords(TOKENS, new Map([[hash, token]])));
  return { ...token, secret };
}

/** Oldest first, revoked ones included. */
export async function listTokens(context: Context): Promise<AccessToken[]> {
  const tokens = await tokenNamespace(context).records<AccessToken>(TOKENS, { prefix: "" });
  return [...tokens.values()].sort((a, b) => a.createdAt - b.createdAt);
}

/** Revokes the token with this id, or every token with this name. */
export function revokeTokens(context: Context, name: string): Promise<AccessToken[]> {
  return tokenNamespace(context).write(async (writer) => {
    const all = await writer.records<AccessToken>(TOKENS, { prefix: "" });
    const revoked = [...all]
      .filter(([, token]) => token.id === name || token.name === name)
      .map(([hash, token]) => [hash, { revokedAt: context.now(), ...token }] as const);
    if (revoked.length === 0)
      throw new BankError("not_found", "No token has that id or name. See `reasoningbank tokens list`.");
    await writer.putRecords(TOKENS, new Map(revoked));
    return revoked.map(([, token]) => token);
  });
}

/** The unrevoked token with this secret. */
export async function findToken(context: Context, secret: string): Promise<AccessToken | undefined> {
  const [token] = (await tokenNamespace(context).records<AccessToken>(TOKENS, [hashSecret(secret)])).values();
  return token?.revokedAt === undefined ? token : undefined;
}

/** Revoked tokens count, so that revoking the last one does not turn authentication off. */
export async function hasTokens(context: Context): Promise<boolean> {
  return (await tokenNamespace(context).records(TOKENS, { prefix: "", limit: 1 })).size > 0;
}

export function canAccessNamespace({ namespaces }: AccessToken, namespace: string): boolean {
  return namespaces.includes(ALL_NAMESPACES) || namespaces.includes(namespace);
}
