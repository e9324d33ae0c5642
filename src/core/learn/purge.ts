import { purgeVectors } from "../../embed/index.ts";
import { BankError } from "../../model/error.ts";
import type { Reader } from "../../store/port.ts";
import type { Context } from "../context.ts";
import { UPKEEP_RECORDS } from "../facts/append.ts";
import { hasBacklog } from "./backlog.ts";

/** A value that changes with each deletion, and is absent when no purge is due. */
export const readPurgeTicket = async (reader: Reader) =>
  (await reader.records<string>(UPKEEP_RECORDS, ["purge"])).get("purge");

/** Vacuums the database after a deletion, once no projection quotes the deleted text. */
export async function purgeIfDue(context: Context): Promise<void> {
  const { namespace, store } = context;
  const ticket = await readPurgeTicket(namespace);
  if (ticket === undefined) return;
  // A busy server always has a backlog, so it works off what came before the ticket. Elsewhere, another process may
  // have just forgotten something that is still quoted. It purges once its backlog is done.
  if (context.learner) await context.learner.catchUp(context);
  else if (await hasBacklog(namespace)) return;
  try {
    await purgeVectors(context);
    await store.purge();
  } catch (error) {
    if (!(error instanceof BankError)) throw error;
    throw new BankError(
      error.code,
      `Erased text is out of use, but lingers on the disk until the bank is rewritten, which takes free space of twice its size. ${error.message} Then run \`reasoningbank doctor\`, which finishes this.`,
      { cause: error },
    );
  }
  await namespace.write(async (writer) => {
    if ((await readPurgeTicket(writer)) === ticket)
      await writer.putRecords(UPKEEP_RECORDS, new Map([["purge", undefined]]));
  });
}
