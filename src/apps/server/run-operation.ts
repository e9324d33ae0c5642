import { digest } from "../../analysis/text/digest.ts";
import type { Context } from "../../core/context.ts";
import { createIdempotencyGuard } from "../../features/serve/idempotency.ts";
import { BankError } from "../../model/error.ts";
import { isObject } from "../../model/json.ts";
import { formatFirstIssue } from "../../model/schemas/lesson.ts";
import { parseJsonBody } from "./body.ts";
import { type AuthorisedRequest, type JsonOperation, parseMethodAndPath, withBank } from "./route.ts";

async function readInput(route: JsonOperation, ctx: AuthorisedRequest, parameters: object): Promise<unknown> {
  const raw = parseMethodAndPath(route).hasBody
    ? parseJsonBody(await ctx.body())
    : Object.fromEntries(new URL(ctx.request.url).searchParams);
  const { data, error } = route.input.safeParse({ ...(isObject(raw) && raw), ...parameters });
  if (isObject(raw) && !error) return data;
  const problem = isObject(raw) && error ? formatFirstIssue(error) : "the body must be a JSON object";
  throw new BankError("invalid_input", `The request is not valid (${problem}). See /openapi.json.`);
}

/** Returns a function that validates an operation's input, calls it, and serialises its result. */
export function createOperationRunner() {
  const runOnce = createIdempotencyGuard();
  return async (route: JsonOperation, ctx: AuthorisedRequest, parameters: object): Promise<string> => {
    const input = await readInput(route, ctx, parameters);
    const header = ctx.request.headers.get("Idempotency-Key");
    if (!header || route.scope === "read") return JSON.stringify(await route.call(withBank(ctx), input));
    const key = digest(ctx.namespace, ctx.grant.contributor ?? "", header);
    const idempotent = {
      key,
      request: digest(route.name, JSON.stringify(input)),
      repeatable: route.repeatable,
    };
    const call = (context: Context) => route.call(withBank({ ...ctx, context, key }), input);
    return runOnce(ctx.context, idempotent, async (context) => JSON.stringify(await call(context)));
  };
}
