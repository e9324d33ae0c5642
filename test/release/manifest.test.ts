import { expect, it } from "vitest";
import quic from "../../node_modules/@chainsafe/libp2p-quic/package.json" with { type: "json" };
import manifest from "../../package.json" with { type: "json" };

it("installs the binary of every platform that the bundled QUIC library has, in its version", () => {
  expect(manifest.optionalDependencies).toMatchObject(quic.optionalDependencies);
});
