import type { Context } from "../../../../core/context.ts";
import type { Fact } from "../../../../model/fact.ts";
import type { Reader } from "../../../../store/port.ts";
import { isCursorValid } from "../../log/cursor.ts";
import { readLogPage } from "../../log/page.ts";
import type { PeerCursor, PeerRecord } from "../records.ts";
import { filterShareable, sharingDigest } from "./sharing.ts";

/** Facts for a peer, and its cursor once it has them. */
export interface FactBatch {
  facts: Fact[];
  upTo: PeerCursor;
  urgent: boolean;
}

/** A step that its agent marked as urgent, or any retraction of advice or text. */
function isUrgent(fact: Fact): boolean {
  if (fact.kind === "review")
    return ["retire", "reject", "rollback", "undo"].includes(fact.payload?.action ?? "");
  return fact.kind === "forget" || (fact.kind === "run" && fact.payload?.urgent === true);
}

/** The position to resume from. It is 0 if sharing has changed, or if the bank was restored or replaced. */
export async function resumePosition(reader: Reader, sharing: string, after?: PeerCursor): Promise<number> {
  return after?.sharing === sharing && (await isCursorValid(reader, after)) ? after.position : 0;
}

/** Reads the log on behalf of one peer. */
export interface FactSender {
  sharing: string;
  /** Ids that the peer has just sent, which are not offered back to it. */
  receivedIds: Set<string>;
  /** The next batch, if one is due. With `mayWait`, a small batch waits up to `sync.batchMs` for more facts. */
  next(mayWait: boolean): Promise<FactBatch | undefined>;
}

/** Past this many, ids are offered back after all, which costs the peer a look-up each. */
const MAX_RECEIVED_IDS = 100_000;

export async function openFactSender(
  context: Context,
  peer: PeerRecord,
  after?: PeerCursor,
): Promise<FactSender> {
  const { namespace, settings } = context;
  const size = Math.floor(settings["sync.batchFacts"]);
  const sharing = await sharingDigest(context, peer);
  const receivedIds = new Set<string>();
  let position = await resumePosition(namespace, sharing, after);
  let pending: (FactBatch & { since: number }) | undefined;

  return {
    sharing,
    receivedIds,
    async next(mayWait) {
      if (receivedIds.size > MAX_RECEIVED_IDS) receivedIds.clear();
      const room = size - (pending?.facts.length ?? 0);
      const page = await readLogPage(namespace, position, { limit: room });
      if (page) {
        position = page.end.position;
        const unseen = page.facts.filter(({ id }) => !receivedIds.delete(id));
        const facts = [...(pending?.facts ?? []), ...(await filterShareable(context, peer, unseen))];
        const since = pending?.since ?? performance.now();
        pending = {
          facts,
          since,
          urgent: facts.some(isUrgent),
          upTo: { ...page.end, sharing },
        };
      }
      const batch = pending;
      if (!batch) return undefined;
      const isRecent = performance.now() - batch.since < settings["sync.batchMs"];
      if (mayWait && isRecent && !batch.urgent && (page?.facts.length ?? 0) < room) return undefined;
      pending = undefined;
      return batch;
    },
  };
}
