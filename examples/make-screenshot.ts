// Writes docs/dashboard.png: the overview of a bank that has learned examples/history. Needs the build and Chromium.
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { launchChromium } from "../test/support/chromium.ts";
import { cli } from "../test/support/cli.ts";
import { startUi } from "../test/support/ui.ts";

const here = (path: string) => fileURLToPath(new URL(path, import.meta.url));

const folder = mkdtempSync(join(tmpdir(), "reasoningbank-screenshot-"));
const path = join(folder, "bank.db");
const learned = await cli(["learn", here("history"), "--bank", path, "--embedder", "none", "--llm", "none"]);
if (learned.status !== 0) throw new Error(learned.stderr);

const browser = await launchChromium();
const ui = await startUi(path);
try {
  const page = await browser.newPage({ viewport: { width: 1280, height: 892 }, timezoneId: "UTC" });
  await page.goto(ui.url);
  for (const drawn of [".recharts-line-curve", ".mistake", ".period", "[data-link=live]"])
    await page.locator(drawn).first().waitFor();
  await page.locator(".loading").first().waitFor({ state: "detached" });
  await page.screenshot({ path: here("../docs/dashboard.png") });
} finally {
  await browser.close();
  await ui.stop();
  rmSync(folder, { recursive: true });
}
