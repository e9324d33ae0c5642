import { randomBytes } from "node:crypto";
import { readFile } from "node:fs/promises";
import { createRequire } from "node:module";
import { dirname, extname, join } from "node:path";
import type { Hono } from "hono";
import { compress } from "hono/compress";
import { systemErrorCode } from "../../analysis/system-errors.ts";
import type { HonoEnv } from "./auth.ts";

/** The dashboard's views. Each is the same page, which reads its own address. */
const VIEWS = [
  "/",
  "/lessons",
  "/lessons/:id{.+}",
  "/review",
  "/runs",
  "/runs/:id{.+}",
  "/playground",
  "/swarm",
  "/trading",
];

const CONTENT_TYPES: Record<string, string> = {
  ".js": "text/javascript; charset=utf-8",
  ".css": "text/css; charset=utf-8",
  ".svg": "image/svg+xml",
  ".woff2": "font/woff2",
};

const NOT_BUILT_PAGE = `<!doctype html><html lang="en"><meta charset="utf-8"><title>ReasoningBank</title>
<h1>ReasoningBank</h1><p>This copy was built without its dashboard. Run <code>npm run build</code>.</p></html>`;

/** No inline script, no text parsed as markup, and nothing from another origin. The nonce is for React Aria's styles. */
const contentSecurityPolicy = (nonce: string) =>
  [
    "default-src 'none'",
    ...["script-src", "font-src", "img-src", "connect-src", "base-uri"].map((source) => `${source} 'self'`),
    `style-src 'self' 'nonce-${nonce}'`,
    "form-action 'none'",
    "frame-ancestors 'none'",
    "require-trusted-types-for 'script'",
  ].join("; ");

async function readBuiltFile(file: string): Promise<Buffer<ArrayBuffer> | undefined> {
  const root = dirname(createRequire(import.meta.url).resolve("reasoningbank/package.json"));
  try {
    return await readFile(join(root, "dist", "web", file));
  } catch (error) {
    if (systemErrorCode(error) === "ENOENT") return undefined;
    throw error;
  }
}

/** Serves the dashboard's page and assets. They need no token, so they must contain no data from the bank. */
export function addDashboardRoutes(app: Hono<HonoEnv>): void {
  for (const view of VIEWS) {
    app.get(view, async (c) => {
      const nonce = randomBytes(16).toString("base64");
      // Relative, so that the page also works where a proxy serves it under a path.
      const base = "../".repeat(new URL(c.req.url).pathname.split("/").length - 2) || "./";
      const head = `<head><base href="${base}"><meta property="csp-nonce" nonce="${nonce}">`;
      const page = (await readBuiltFile("index.html"))?.toString().replace("<head>", head);
      return c.html(page ?? NOT_BUILT_PAGE, 200, {
        "Content-Security-Policy": contentSecurityPolicy(nonce),
        "Referrer-Policy": "same-origin",
      });
    });
  }
  app.get("/assets/:file", compress(), async (c) => {
    const file = c.req.param("file");
    const type = /^[\w-]{1,100}\.\w+$/.test(file) ? CONTENT_TYPES[extname(file)] : undefined;
    const body = type && (await readBuiltFile(join("assets", file)));
    if (!body) return c.notFound();
    // Each file's name holds a hash of its content.
    return c.body(body, 200, {
      "Content-Type": type,
      "Cache-Control": "public, max-age=31536000, immutable",
    });
  });
}
