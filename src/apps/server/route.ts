import { z } from "zod";
import { Bank } from "../../bank.ts";
import type { Context } from "../../core/context.ts";
import type { AccessScope, Grant } from "../../features/sync/access/grant.ts";
import type { FieldTable } from "../../model/schemas/fields.ts";
import { CALL_INPUT } from "../../model/schemas/inputs.ts";
import { buildShape, EXACT_TYPES } from "../../model/schemas/shape.ts";

/** An authenticated request. */
export interface RequestContext {
  /** The request's namespace. It refuses any write that the token does not permit. */
  bank: Bank;
  context: Context;
  /** Only for the account that runs a server without tokens: the bank as their own commands see it, with their files. */
  ownContext?: Context;
  namespace: string;
  grant: Grant;
  request: Request;
  /** A digest of the request's Idempotency-Key, its contributor and its namespace. */
  key?: string;
  /** Resolves when the response has been sent, or the client has disconnected. */
  closed: Promise<unknown>;
  /** The body, decompressed and within the size limit. */
  body(): Promise<Buffer>;
  /** Throws if the token has since been revoked. */
  reauthenticate(): Promise<{ namespaces?: string[] }>;
}

export type AuthorisedRequest = Omit<RequestContext, "bank">;

/** The `bank` is made on first use, since the busiest routes need only the context. */
export function withBank(ctx: AuthorisedRequest): RequestContext {
  let bank: Bank | undefined;
  return {
    ...ctx,
    get bank() {
      bank ??= new Bank(ctx.context);
      return bank;
    },
  };
}

interface RouteInfo {
  /** The operation's id in the OpenAPI document, and its label in metrics. */
  name: string;
  /** The method and the path, as in `GET /v1/runs/{id}`. */
  at: `${"GET" | "POST" | "PUT" | "PATCH" | "DELETE"} /${string}`;
  scope: AccessScope;
  summary: string;
  /** Set when it stores facts and reads no lesson. It is slowed while learning lags. */
  records?: boolean;
  /** Set when a replica follows the bank with it. It may be held open, and never waits for its caller's lessons. */
  follows?: boolean;
}

/** An operation on JSON. Its input is the path's parameters, with the query or else the body. */
export interface JsonOperation<Input = unknown, Output = unknown> extends RouteInfo {
  input: z.ZodType<Input>;
  output: z.ZodType<Output>;
  /** Whether doing it twice is the same as doing it once. */
  repeatable?: boolean;
  call(ctx: RequestContext, input: Input): Promise<NoInfer<Output>>;
}

/** A route with its own protocol, such as MCP, OTLP or server-sent events. */
export interface RawEndpoint extends RouteInfo {
  consumes?: string[];
  produces: string[];
  respond(ctx: RequestContext): Promise<Response>;
}

export type ApiRoute = JsonOperation | RawEndpoint;

/** Makes the compiler check an operation's schemas against what it calls. */
export const defineOperation = <Input, Output>(operation: JsonOperation<Input, Output>): JsonOperation =>
  operation;

export function parseMethodAndPath({ at }: ApiRoute): { method: string; path: string; hasBody: boolean } {
  const [method = "", path = ""] = at.split(" ");
  return { method, path, hasBody: method !== "GET" && method !== "DELETE" };
}

export const emptyObject = z.object({});
export const apiName = z.string().min(1).max(1000);
export const apiProject = apiName.optional();
export const apiCount = z.coerce.number<number>().int().min(0);

const LIMITED_TYPES = { ...EXACT_TYPES, name: apiName, names: z.array(apiName), count: apiCount };
const pastCall = z.object({ ...buildShape(CALL_INPUT, LIMITED_TYPES), failed: z.boolean().optional() });
const BODY_TYPES = { ...LIMITED_TYPES, calls: z.array(z.union([z.string(), pastCall])) };
const QUERY_TYPES = {
  ...BODY_TYPES,
  boolean: z.stringbool(),
  fraction: z.coerce.number<number>().min(0).max(1),
};

/** The schema of an operation's input in a JSON body. */
export const bodyInput = <Table extends FieldTable>(table: Table) => z.object(buildShape(table, BODY_TYPES));
/** The same in a query string, where every value is text. */
export const queryInput = <Table extends FieldTable>(table: Table) =>
  z.object(buildShape(table, QUERY_TYPES));

/** Unlike the library and the CLI, the API pages every list. */
export const pagingFields = { limit: apiCount.min(1).max(1000).default(100), offset: apiCount.default(0) };

export function apiPage<Item>(item: z.ZodType<Item>) {
  return z.object({ items: z.array(item), nextOffset: z.int().nullable().describe("Null on the last page") });
}

type Paging = Record<keyof typeof pagingFields, number>;

/** Reads one item more than the page holds, to know whether another page follows. */
export async function readApiPage<Item>({ limit, offset }: Paging, read: (page: Paging) => Promise<Item[]>) {
  const items = await read({ limit: limit + 1, offset });
  return { items: items.slice(0, limit), nextOffset: items.length > limit ? offset + limit : null };
}
