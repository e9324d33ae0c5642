import type { FactDraft } from "../../model/fact.ts";
import type { Json } from "../../model/json.ts";
import type { Writer } from "../../store/port.ts";
import { uniqueId } from "../admit.ts";
import { projectReport, REPORT } from "../reported.ts";

/** The records that hold entries' current values, under `COLLECTION/KEY`. */
export const ENTRIES = "entries";

/** A fact that keeps `value` under `COLLECTION/KEY`, or deletes what is there. Unlike a record, it is exported. */
export function entryFact(name: string, value: Json | undefined): FactDraft {
  return { id: uniqueId(), kind: "entry", subject: `entry:${name}`, payload: { value } };
}

export async function projectEntries(writer: Writer, names: string[]): Promise<void> {
  for (const name of names) {
    const [facts = []] = (await writer.facts([`entry:${name}`])).values();
    const entries = facts.filter((fact) => fact.kind === "entry");
    const newest = entries.pop();
    if (name.startsWith(REPORT)) await projectReport(writer, name, newest);
    else await writer.putRecords(ENTRIES, new Map([[name, newest?.payload?.value]]));
    await writer.erase(entries.filter(({ payload }) => payload).map(({ id }) => id));
  }
}
