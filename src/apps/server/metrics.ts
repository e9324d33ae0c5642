import { Counter, collectDefaultMetrics, Gauge, Histogram, Registry } from "prom-client";
import { countNamespace } from "../../features/serve/context.ts";
import type { RawEndpoint, RequestContext } from "./route.ts";

const BUCKET_SECONDS = [0.001, 0.005, 0.025, 0.1, 0.25, 0.5, 1, 2.5, 10];

/** The counts of the scraper's own namespace. */
async function namespaceGauges({ context, namespace }: RequestContext): Promise<Registry> {
  const counts = await countNamespace(context);
  const registers = [new Registry()] as [Registry];
  const gauge = (name: string, help: string, ...labels: string[]) =>
    new Gauge({ name: `reasoningbank_${name}`, help, labelNames: ["namespace", ...labels], registers });
  gauge("runs", "Runs stored").labels(namespace).set(counts.runs);
  const lessons = gauge("lessons", "Lessons stored", "status");
  for (const { status, count } of counts.lessons) lessons.labels(namespace, status).inc(count);
  return registers[0];
}

/** The server's Prometheus metrics. No label holds anything that a caller wrote. */
export function createServerMetrics(readBacklog: () => number) {
  const register = new Registry();
  collectDefaultMetrics({ register });
  const requests = new Counter({
    name: "reasoningbank_requests_total",
    help: "Requests answered",
    registers: [register],
    labelNames: ["operation", "status"],
  });
  const seconds = new Histogram({
    name: "reasoningbank_request_duration_seconds",
    help: "Time until the response began",
    registers: [register],
    labelNames: ["operation"],
    buckets: BUCKET_SECONDS,
  });
  new Gauge({
    name: "reasoningbank_learning_backlog",
    help: "Acknowledged writes that this server has yet to learn from",
    registers: [register],
    collect() {
      this.set(readBacklog());
    },
  });
  const endpoint: RawEndpoint = {
    name: "metrics",
    at: "GET /metrics",
    scope: "read",
    produces: ["text/plain"],
    summary: "Prometheus metrics: the server's requests and process, and what the namespace holds",
    async respond(ctx) {
      const text = await Registry.merge([register, await namespaceGauges(ctx)]).metrics();
      return new Response(text, { headers: { "Content-Type": register.contentType } });
    },
  };
  const observe = (operation: string, status: number, ms: number): void => {
    requests.inc({ operation, status });
    seconds.observe({ operation }, ms / 1000);
  };
  return { endpoint, observe };
}
