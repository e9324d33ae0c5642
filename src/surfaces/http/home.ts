import type { Hono } from "hono";
import type { Env } from "./app.ts";

const PAGE = `<!doctype html><html lang="en"><meta charset="utf-8"><title>ReasoningBank</title>
<h1>ReasoningBank</h1><p>The API is described in <a href="openapi.json">openapi.json</a>.</p></html>`;

/** What is served to browsers. It needs no token, so it must hold nothing of the bank. */
export function addHome(app: Hono<Env>): void {
  app.get("/", (c) => c.html(PAGE));
}
