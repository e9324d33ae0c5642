import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { triggersForWrittenError } from "../../../src/analysis/lessons/triggers.ts";
import type { Bank } from "../../../src/index.ts";
import { fixedRun, MISSING_VITEST, scratchBank } from "../../support/bank.ts";
import { scratch } from "../../support/scratch.ts";

const UNSET =
  "django.core.exceptions.ImproperlyConfigured: Requested setting INSTALLED_APPS, but settings are not configured.";
const LOCKED = "sqlite3.OperationalError: database is locked";
const CONFIGURE = {
  title: "Configure Django settings before importing models",
  when: "A Django script fails with ImproperlyConfigured",
  content: "Call settings.configure() and django.setup() first.",
};

async function withFix(more: object = { error: UNSET }) {
  const bank = await scratchBank({ project: "shop" });
  const [id = ""] = (await bank.lessons.add({ ...CONFIGURE, kind: "fix", ...more })).ids;
  return { bank, id };
}

const answers = async (bank: Bank, id: string, error: string) =>
  (await bank.recall({ error })).lessons.some((lesson) => lesson.id === id);

describe("a lesson that is written for an error", () => {
  it.for([
    [UNSET, true],
    [`Traceback (most recent call last):\n  File "a.py", line 3, in <module>\n${UNSET}`, true],
    [UNSET.replace("INSTALLED_APPS", "LOGGING_CONFIG"), true],
    ["django.core.exceptions.ImproperlyConfigured: Requested setting INSTALLED_APPS", true],
    ["django.core.exceptions.ImproperlyConfigured: The SECRET_KEY setting must not be empty.", false],
    ["django.core.exceptions.ImproperlyConfigured: The app module has no filesystem location", false],
    ["RuntimeError: Settings already configured.", false],
  ] as const)("answers %s: %s", async ([error, expected]) => {
    const { bank, id } = await withFix();
    expect(await answers(bank, id, error)).toBe(expected);
  });

  it("answers an error of which a part was written, and still a task", async () => {
    const { bank, id } = await withFix({ error: "settings are not configured" });
    expect(await answers(bank, id, UNSET)).toBe(true);
    expect((await bank.recall({ task: CONFIGURE.title })).lessons).toMatchObject([{ id }]);
  });

  it("does not answer for another module", async () => {
    const missing = (name: string) => `ModuleNotFoundError: No module named '${name}'`;
    const { bank, id } = await withFix({
      title: "Name the test module in full",
      when: "No module named forms",
      error: missing("forms"),
    });
    expect(await answers(bank, id, missing("tests"))).toBe(false);
  });

  it("keeps the error, which an edit replaces or removes", async () => {
    const { bank, id } = await withFix({ error: MISSING_VITEST });
    expect((await bank.lessons.edit(id, { title: "Reworded" })).error).toEqual([MISSING_VITEST]);
    expect((await bank.lessons.edit(id, { error: LOCKED })).error).toEqual([LOCKED]);
    expect([await answers(bank, id, MISSING_VITEST), await answers(bank, id, LOCKED)]).toEqual([false, true]);
    expect((await bank.lessons.edit(id, { error: [] })).error).toBeUndefined();
    expect(await answers(bank, id, LOCKED)).toBe(false);
  });

  it("gains the error that an agent gives, and keeps the one that it was mined from", async () => {
    const { bank, id } = await withFix();
    await bank.lessons.edit(id, { error: LOCKED }, { source: "agent" });
    expect((await bank.lessons.history(id)).at(-1)?.error).toEqual([UNSET, LOCKED]);

    await bank.learn([1, 2, 3].map((n) => fixedRun(n)));
    const [{ id: mined = "" } = {}] = (await bank.recall({ error: MISSING_VITEST })).lessons;
    await bank.lessons.edit(mined, { error: MISSING_VITEST });
    await bank.lessons.edit(mined, { error: [] });
    expect(await answers(bank, mined, MISSING_VITEST)).toBe(true);
  });

  it("follows the error in a published file that is edited", async () => {
    const { bank, id } = await withFix({ error: MISSING_VITEST });
    const folder = scratch();
    await bank.library.publish(folder);
    const file = join(folder, `${(await bank.lessons.get(id)).key}.md`);
    writeFileSync(file, readFileSync(file, "utf8").replace(MISSING_VITEST, LOCKED));
    await bank.library.importLessons(folder);
    expect([await answers(bank, id, MISSING_VITEST), await answers(bank, id, LOCKED)]).toEqual([false, true]);
  });

  it("is the same lesson, and as exact, when only its trigger was stored", async () => {
    const { bank, id } = await withFix({ triggers: triggersForWrittenError(UNSET) });
    expect(await bank.lessons.add({ ...CONFIGURE, error: UNSET })).toMatchObject({ unchanged: 1, ids: [id] });
    expect(await answers(bank, id, "RuntimeError: Settings already configured.")).toBe(false);
    expect((await bank.lessons.edit(id, { error: LOCKED })).triggers).toEqual(
      triggersForWrittenError(LOCKED),
    );
  });
});
