import { PassThrough } from "node:stream";
import { stripVTControlCharacters } from "node:util";
import { expect, it, onTestFinished, vi } from "vitest";
import { reviewInteractively } from "../../../src/apps/cli/review.ts";
import { shopBank } from "../../support/rules.ts";

const RULES = ["Indent with tabs.", "Write in French.", "Keep fixtures small."];

/** Reviews three proposals at a terminal that gives one of `keys` at each prompt, and then closes. */
async function reviewWith(keys: string[]) {
  const { bank } = await shopBank();
  const drafts = RULES.map((content) => ({ kind: "rule" as const, title: content, content, proposed: true }));
  const { ids } = await bank.lessons.add(drafts);
  const read = () => Promise.all(ids.map((id) => bank.lessons.get(id)));
  const stdin = Object.assign(new PassThrough(), {
    isRaw: false,
    setRawMode: (isRaw: boolean) => Object.assign(stdin, { isRaw }),
  });
  let printed = "";
  vi.spyOn(process, "stdin", "get").mockReturnValue(stdin as unknown as typeof process.stdin);
  vi.spyOn(process.stdout, "write").mockImplementation((text) => {
    printed += text;
    if (String(text).includes("quit")) stdin.write(keys.shift() ?? "\x04");
    return true;
  });
  onTestFinished(() => void vi.restoreAllMocks());
  await reviewInteractively(bank, await read());
  expect(stdin.isRaw).toBe(false);
  return { statuses: (await read()).map(({ status }) => status), printed: stripVTControlCharacters(printed) };
}

it("decides each proposal with one key, and says what is left", async () => {
  const { statuses, printed } = await reviewWith(["y", "N", " "]);
  expect(statuses).toEqual(["active", "rejected", "proposed"]);
  expect(printed).toContain("1 accepted, 1 rejected, 1 still waits.\nTo put your rules in CLAUDE.md");
});

it("goes back over several decisions", async () => {
  const { statuses } = await reviewWith(["n", "s", "u", "u", "y", "n", "y"]);
  expect(statuses).toEqual(["active", "rejected", "active"]);
});

it.each(["q", "\x03", "\x1b"])("keeps what was decided before %j", async (key) => {
  expect((await reviewWith(["y", key, "y"])).statuses).toEqual(["active", "proposed", "proposed"]);
});
