// The built package, as users run it: tsx names every closure at run time, which slows the sources.
export const { openBank }: typeof import("../../src/index.ts") = await import(
  new URL("../../dist/index.js", import.meta.url).href
);
