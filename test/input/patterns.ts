// Finds the regular expressions of the product: literals from the syntax, and composed ones as their modules make them.
import { readdirSync, readFileSync } from "node:fs";
import { join, relative } from "node:path";
import { fileURLToPath } from "node:url";
import ts from "typescript";

const SRC = fileURLToPath(new URL("../../src", import.meta.url));

export interface Pattern {
  file: string;
  source: string;
  flags: string;
}

function literalsIn(file: string, text: string): Pattern[] {
  const found: Pattern[] = [];
  const visit = (node: ts.Node): void => {
    if (ts.isRegularExpressionLiteral(node)) {
      const end = node.text.lastIndexOf("/");
      found.push({ file, source: node.text.slice(1, end), flags: node.text.slice(end + 1) });
    }
    ts.forEachChild(node, visit);
  };
  visit(ts.createSourceFile(file, text, ts.ScriptTarget.Latest));
  return found;
}

/** The patterns that src constructs during `work`. */
async function composedDuring(work: () => Promise<unknown>): Promise<Pattern[]> {
  const found: Pattern[] = [];
  const original = RegExp;
  globalThis.RegExp = new Proxy(original, {
    construct(target, args: [string, string?]) {
      const made = new target(...args);
      const caller = new Error().stack?.split("\n")[2] ?? "";
      const start = caller.indexOf(SRC);
      const file = relative(SRC, caller.slice(start, caller.indexOf(".ts", start) + 3));
      if (start >= 0) found.push({ file, source: made.source, flags: made.flags });
      return made;
    },
  });
  try {
    await work();
  } finally {
    globalThis.RegExp = original;
  }
  return found;
}

/**
 * Every pattern, once, and the files that compose one which was not seen. `exercise` makes the modules compose
 * those that they leave until first use. No module of src may have been loaded before.
 */
export async function allPatterns(exercise: () => Promise<unknown>) {
  const files = [".", "../web/src"]
    .flatMap((folder) =>
      readdirSync(join(SRC, folder), { recursive: true }).map((name) => join(folder, `${name}`)),
    )
    .filter((file) => /\.tsx?$/.test(file))
    .map((file) => ({ file, text: readFileSync(join(SRC, file), "utf8") }));
  const composing = files.filter(({ text }) => text.includes("new RegExp(")).map(({ file }) => file);
  const composed = await composedDuring(async () => {
    for (const file of composing) await import(join(SRC, file));
    await exercise();
  });
  const all = [...files.flatMap(({ file, text }) => literalsIn(file, text)), ...composed];
  return {
    patterns: [...new Map(all.map((one) => [`${one.source}/${one.flags}`, one])).values()],
    unseen: composing.filter((file) => !composed.some((one) => one.file === file)),
  };
}

/** An escape, a class, a counted repeat, or any other character. */
const PIECE = /\\[pPu]\{[^}]*\}|\\.|\[(?:\\.|[^\]\\])*\]|\{(\d+)(?:(,)(\d*))?\}|./gs;

/** A pattern that repeats nothing without bound does a bounded amount of work at each place in a text. */
export function repeatsWithoutBound(source: string): boolean {
  return [...source.matchAll(PIECE)].some(
    ([piece, , , most]) => piece === "*" || piece === "+" || most === "",
  );
}

/** The pattern with small counts in its repeats. That changes only a constant, and keeps its automaton small. */
export function withSmallCounts(source: string): string {
  return source.replace(PIECE, (piece, least, comma = "", most = "") =>
    least === undefined ? piece : `{${Math.min(least, 2)}${comma}${most && Math.min(most, 3)}}`,
  );
}
