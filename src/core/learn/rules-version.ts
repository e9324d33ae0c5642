import type { Reader, Writer } from "../../store/port.ts";
import { UPKEEP_RECORDS } from "../facts/append.ts";

/**
 * Raise this when a change to error detection, a judge, a distiller or consolidation alters what the same
 * facts give. Banks then rebuild their projections.
 */
const RULES_VERSION = 7;

export async function hasOutdatedRules(reader: Reader): Promise<boolean> {
  return ((await reader.records<number>(UPKEEP_RECORDS, ["rules"])).get("rules") ?? 0) < RULES_VERSION;
}

/** Marks everything as stale if older rules projected it. Call it before projecting anything. */
export async function upgradeRules(writer: Writer): Promise<void> {
  if (await hasOutdatedRules(writer)) {
    await writer.markAllStale();
    await writer.putRecords(UPKEEP_RECORDS, new Map([["rules", RULES_VERSION]]));
  }
}
