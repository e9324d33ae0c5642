import { RESPONSE_ALREADY_SENT } from "@hono/node-server/utils/response";
import { Hono, type Context as HonoContext, type MiddlewareHandler } from "hono";
import { cors } from "hono/cors";
import type { Logger } from "pino";
import type { Context } from "../../core/context.ts";
import { wrapWriter } from "../../core/context.ts";
import { viewNamespace } from "../../core/privacy/view.ts";
import { tokenViewer } from "../../core/privacy/viewer.ts";
import { withGatedWrites } from "../../core/record/gate.ts";
import { createWriteAdmission } from "../../features/serve/admission.ts";
import type { ServedBank } from "../../features/serve/context.ts";
import { authorizedWriter } from "../../features/sync/access/authorize.ts";
import { forbiddenError, hasScope } from "../../features/sync/access/grant.ts";
import { CHALLENGE_HEADER, PROOF_HEADER, type ServerOwner } from "../../features/sync/access/owner.ts";
import { hasTokens } from "../../features/sync/access/tokens.ts";
import { BankError } from "../../model/error.ts";
import { isPostgresUrl } from "../../settings/bank-address.ts";
import { authenticateRequest, checkHost, checkOrigin, createRateLimiter, type HonoEnv } from "./auth.ts";
import { readRequestBody } from "./body.ts";
import { addDashboardRoutes } from "./dashboard.ts";
import { toErrorResponse } from "./errors.ts";
import { createServerMetrics } from "./metrics.ts";
import { buildOpenApiDocument } from "./openapi.ts";
import { type ApiRoute, type AuthorisedRequest, parseMethodAndPath, withBank } from "./route.ts";
import { buildRouteTable } from "./routes/index.ts";
import { createOperationRunner } from "./run-operation.ts";

export interface AppOptions {
  /** Set when the server listens on loopback alone. */
  owner?: ServerOwner;
  bank: ServedBank;
  log: Logger;
  stopping: AbortSignal;
}

/** With no more requests than this in progress, a caller reads the lessons of its own writes, as if they had waited. */
const MAX_QUIET_REQUESTS = 8;

const JSON_TYPE = { "Content-Type": "application/json" };
const SECURITY_HEADERS = [
  ["Cache-Control", "no-store"],
  ["X-Content-Type-Options", "nosniff"],
  ["Content-Security-Policy", "default-src 'self'; frame-ancestors 'none'"],
] as const;

/** Returns a function that authenticates, rate-limits and authorises a request, and builds its context. */
function createAuthoriser(server: Context, { open }: ServedBank, owner: ServerOwner | undefined) {
  const rateLimit = createRateLimiter(server.settings["server.rate"], server.now);
  return async (route: ApiRoute, c: HonoContext<HonoEnv>): Promise<AuthorisedRequest> => {
    const { incoming, outgoing } = c.env;
    const request = c.req.raw;
    const closed = new Promise((resolve) => outgoing.once("close", resolve));
    const reauthenticate = () => authenticateRequest(request, incoming.socket, server, owner);
    const caller = await reauthenticate().catch((error) => {
      rateLimit(`refused ${incoming.socket.remoteAddress}`);
      throw error;
    });
    c.set("caller", caller);
    const { namespace, token = "local" } = caller;
    const grant = {
      ...caller.grant,
      ...(caller.grant.contributor === server.viewer.name && { isLocalUser: true }),
    };
    rateLimit(token);
    if (!hasScope(grant, route.scope)) throw forbiddenError(route.at, route.scope, grant);
    const forMember = grant.contributor !== undefined;
    const whole = withGatedWrites({
      ...open(namespace, { project: c.req.query("project"), cachesReads: route.records }),
      forMember,
    });
    const viewer = tokenViewer(grant, server.settings);
    const viewed = { ...whole, viewer, namespace: viewNamespace(whole.namespace, viewer) };
    // A read may update projections. Those writes are the server's own, and need no permission.
    const context =
      route.scope === "read" ? viewed : wrapWriter(viewed, (writer) => authorizedWriter(writer, grant));
    const body = () => readRequestBody(incoming, server.settings["server.maxBodyMb"]);
    const { cwd, project, projectGiven } = server;
    const ownContext = caller.token ? undefined : { ...context, serving: false, cwd, project, projectGiven };
    return { context, ownContext, namespace, grant, request, closed, body, reauthenticate };
  };
}

/** Logs and measures each request, without its path, query or body. */
function observeRequests(
  log: Logger,
  observe: ReturnType<typeof createServerMetrics>["observe"],
): MiddlewareHandler<HonoEnv> {
  return async (c, next) => {
    const started = performance.now();
    for (const [name, value] of SECURITY_HEADERS) c.env.outgoing.setHeader(name, value);
    await next();
    const [operation, { status }, ms] = [c.get("operation") ?? "other", c.res, performance.now() - started];
    const { namespace, token, grant } = c.get("caller") ?? {};
    observe(operation, status, ms);
    const caller = { namespace, contributor: grant?.contributor, tokenId: token };
    log.info({ operation, method: c.req.method, status, ms: Math.round(ms * 10) / 10, ...caller }, "request");
  };
}

export function createApp(server: Context, { owner, bank, log, stopping }: AppOptions): Hono<HonoEnv> {
  const { endpoint, observe } = createServerMetrics(() => bank.learner.backlog);
  const routes = buildRouteTable(stopping, endpoint);
  const authorise = createAuthoriser(server, bank, owner);
  const admitWrite = createWriteAdmission(isPostgresUrl(server.settings.bank));
  let operations = 0;
  const runOperation = createOperationRunner();
  const app = new Hono<HonoEnv>();

  app.use(observeRequests(log, observe), async (c, next) => {
    checkOrigin(c.req.raw, server);
    if (owner) await checkHost(c.req.raw, server);
    await next();
  });
  const origin = server.settings["server.origins"];
  if (origin.length > 0) app.use(cors({ origin }));

  addDashboardRoutes(app);
  let document: object | undefined;
  app.get("/openapi.json", (c) => {
    document ??= buildOpenApiDocument(routes);
    return c.json(document);
  });
  app.get("/healthz", async (c) => {
    await hasTokens(server);
    const challenge = c.req.header(CHALLENGE_HEADER);
    if (owner && challenge) c.header(PROOF_HEADER, owner.prove(challenge));
    return stopping.aborted ? c.json({ status: "stopping" }, 503) : c.json({ status: "ok" });
  });
  for (const route of routes) {
    const { method, path } = parseMethodAndPath(route);
    app.on(method, path.replace(/\{(\w+)\}/g, ":$1"), async (c) => {
      c.set("operation", route.name);
      const load = route.follows ? 0 : 1;
      operations += load;
      const endWrite = route.scope === "read" ? undefined : await admitWrite();
      try {
        const ctx = await authorise(route, c);
        if (route.records) await bank.learner.pace(ctx.context);
        else if (!route.follows && operations <= MAX_QUIET_REQUESTS)
          await bank.learner.waitForOwnWrites(ctx.context);
        if ("respond" in route) return await route.respond(withBank(ctx));
        const json = await runOperation(route, ctx, c.req.param());
        if (origin.length > 0) return c.body(json, 200, JSON_TYPE);
        // With no CORS headers to add, this spares a Response and its stream.
        c.env.outgoing.writeHead(200, { ...JSON_TYPE, "Content-Length": Buffer.byteLength(json) }).end(json);
        return RESPONSE_ALREADY_SENT;
      } finally {
        operations -= load;
        endWrite?.();
      }
    });
  }
  // MCP's clients ask for a stream, and take this status to mean that there is none.
  app.all("/mcp", (c) => c.body(null, 405, { Allow: "POST" }));
  app.notFound(() =>
    toErrorResponse(new BankError("not_found", "No such route. See /openapi.json."), String),
  );
  app.onError((error, c) => {
    const response = toErrorResponse(error, server.redact);
    if (response.status >= 500)
      log.error(
        { operation: c.get("operation"), fault: server.redact(error.stack ?? error.message) },
        "failed",
      );
    return response;
  });
  return app;
}
