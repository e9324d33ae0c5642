import { createLongPoll } from "../../../features/serve/long-poll.ts";
import type { ApiRoute, RawEndpoint } from "../route.ts";
import { MAINTENANCE_ROUTES, REPORT_ROUTES } from "./bank.ts";
import { BROWSE_ROUTES } from "./browse.ts";
import { CHART_ROUTES } from "./charts.ts";
import { createEventsRoute } from "./events.ts";
import { GUIDANCE_ROUTES } from "./guidance.ts";
import { HEALING_ROUTES } from "./healing.ts";
import { LESSON_ROUTES } from "./lessons.ts";
import { MCP_ROUTE } from "./mcp.ts";
import { MEMORY_ROUTES } from "./memory.ts";
import { MODEL_ROUTES } from "./models.ts";
import { createReplicationRoutes } from "./replication.ts";
import { RULE_ROUTES } from "./rules.ts";
import { RUN_ROUTES } from "./runs.ts";
import { SWARM_ROUTES } from "./swarm.ts";
import { createTracesRoute } from "./traces.ts";

/** Every route that reaches the bank. The router, the access checks and the OpenAPI document all come from it. */
export function buildRouteTable(stopping: AbortSignal, metrics: RawEndpoint): ApiRoute[] {
  const operations = [
    GUIDANCE_ROUTES,
    HEALING_ROUTES,
    RUN_ROUTES,
    LESSON_ROUTES,
    MEMORY_ROUTES,
    BROWSE_ROUTES,
    RULE_ROUTES,
    CHART_ROUTES,
    REPORT_ROUTES,
    MAINTENANCE_ROUTES,
  ].flat();
  const longPoll = createLongPoll(stopping);
  const feeds = [...createReplicationRoutes(longPoll), createEventsRoute(stopping, longPoll)];
  return [...operations, ...SWARM_ROUTES, ...MODEL_ROUTES, ...feeds, createTracesRoute(), MCP_ROUTE, metrics];
}
