import { z } from "zod";
import type { Context } from "../context.ts";
import { faultOf } from "../formats/lessons/schema.ts";
import { BankError } from "../model/error.ts";
import { currentProject } from "../store/projects.ts";
import { identityOf, KEY_SHAPE } from "./identity.ts";
import { PEERS, type Peer, PROGRESS, peersOf, type Sharing, widest } from "./peers.ts";
import { parseAddress, spellAddress } from "./transport/port.ts";

export type PeerInput = Omit<Peer, keyof Sharing> & Partial<Sharing>;

const peerSchema = z.strictObject({
  name: z
    .string()
    .regex(/^[\p{L}\p{N}_][\p{L}\p{N}_.@-]{0,63}$/u, "expected up to 64 letters, digits and dashes"),
  key: z.string().trim().regex(KEY_SHAPE, "expected what `reasoningbank sync key` prints on the peer"),
  address: z.string().optional(),
  projects: z.union([z.literal("all"), z.array(z.string().min(1))]).default([]),
  general: z.boolean().optional(),
  steps: z.boolean().default(false),
});

export async function pin(context: Context, given: PeerInput): Promise<Peer> {
  const parsed = peerSchema.safeParse(given);
  if (!parsed.success)
    throw new BankError("invalid_input", `The peer is not valid (${faultOf(parsed.error)}).`);
  const { name, key, address, projects, general = projects === "all", steps } = parsed.data;
  if (key === identityOf(context).key)
    throw new BankError(
      "invalid_input",
      "That is this bank's own key. If the peer began as a copy of this folder, remove its key file to give it a new key.",
    );
  const chosen =
    projects === "all" ? [] : await Promise.all(projects.map((one) => currentProject(context, one)));
  const sharing: Sharing = {
    projects: projects === "all" ? "all" : [...new Set(chosen)].sort(),
    general,
    steps,
  };
  const peer = {
    name,
    key,
    ...(address !== undefined && { address: spellAddress(parseAddress(address)) }),
    ...sharing,
  };

  await context.namespace.write(async (writer) => {
    const all = await peersOf(writer);
    const holder = all.find((other) => other.key === key && other.name !== name);
    if (holder)
      throw new BankError("invalid_input", `That key is pinned as "${holder.name}". Remove that peer first.`);
    const before = all.find((other) => other.name === name);
    if (before && before.key !== key)
      for (const collection of [PEERS, PROGRESS])
        await writer.putRecords(collection, new Map([[before.key, undefined]]));
    await writer.putRecords(
      PEERS,
      new Map([[key, { ...peer, ever: widest(sharing, before?.ever ?? sharing) }]]),
    );
  });
  return peer;
}
