import type { Fact, FactDraft } from "../../model/fact.ts";
import { encodePayload } from "../payload.ts";
import type { Namespace, RunAppend } from "../port.ts";
import { toWellFormed } from "../tables/text.ts";
import type { PostgresDatabase } from "./database.ts";
import { storedName } from "./names.ts";
import { payloadBytes } from "./session.ts";

const namesOf = ({ subjects, merged, drafts, records }: RunAppend): string[] => [
  ...subjects,
  ...merged.map(({ origin }) => origin),
  ...[...merged, ...drafts].flatMap(({ id, project = "", contributor = "" }) => [id, project, contributor]),
  ...records.flatMap(({ collection, key }) => [collection, key]),
];

/** A name that must be cut or escaped is rare, and is left to a locked write. */
const isPlain = (name: string) => storedName(toWellFormed(name)) === name;

const withEncodedPayload = <T extends Fact | FactDraft>(fact: T) => ({
  ...fact,
  payload: fact.payload && payloadBytes(encodePayload(fact.payload)).toString("base64"),
});

function toArgument({ subjects, after, merged, drafts, now, records }: RunAppend) {
  const own = drafts.map((draft) => ({ ...draft, origin: undefined, at: now }));
  return {
    subjects,
    after,
    ids: [...merged, ...drafts].map(({ id }) => id),
    facts: [...merged, ...own].map(withEncodedPayload),
    records: records.map((record) => ({ ...record, value: JSON.stringify(record.value) })),
  };
}

/** `appendToRuns`, by the function of the migration `appends`. It stores nothing in a schema with more `migrations`. */
export async function appendToPostgresRuns(
  database: PostgresDatabase,
  namespace: string,
  migrations: number,
  appends: RunAppend[],
): ReturnType<Namespace["appendToRuns"]> {
  const sent = appends.filter((append) => [namespace, ...namesOf(append)].every(isPlain));
  const { rows } = await database.commitStatement(
    "SELECT * FROM append_to_runs($1, $2, $3)",
    storedName(namespace),
    migrations,
    JSON.stringify(sent.map(toArgument)),
  );
  const [{ stored, newest }] = rows;
  return { stored: appends.map((append) => stored[sent.indexOf(append)] === true), end: newest };
}
