import type { Envelope, Fact, FactKind, Subject } from "../../model/fact.ts";
import { pack, unpack } from "../payload.ts";
import type { Writer } from "../port.ts";
import { IN_LIST, oneOf, select } from "./clauses.ts";
import type { Scope } from "./connection.ts";

interface FactRow extends Omit<Envelope, "project" | "contributor"> {
  position: number;
  kind: FactKind;
  project: string | null;
  contributor: string | null;
  payload: string | Uint8Array | null;
}

interface Identity {
  origin: string;
  seq: number;
  clock: number;
}

function toFact({ id, kind, subject, project, contributor, origin, seq, clock, at, payload }: FactRow): Fact {
  return {
    ...{ id, kind, subject, origin, seq, clock, at },
    ...(project !== null && { project }),
    ...(contributor !== null && { contributor }),
    ...(payload !== null && { payload: unpack<never>(payload) }),
  };
}

export function factTable({ db, namespace }: Scope) {
  const insert = (fact: Fact): boolean =>
    db.run(
      `INSERT OR IGNORE INTO facts (namespace, id, kind, subject, project, contributor, origin, seq, clock, at, payload)
       VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)`,
      ...[namespace, fact.id, fact.kind, fact.subject, fact.project ?? null, fact.contributor ?? null],
      ...[fact.origin, fact.seq, fact.clock, fact.at, fact.payload === undefined ? null : pack(fact.payload)],
    ) > 0;

  return {
    async facts(subjects) {
      const sql = "SELECT * FROM facts WHERE namespace = ? AND subject = ? ORDER BY clock, id";
      return new Map<Subject, Fact[]>(
        subjects.map((subject) => [subject, db.all<FactRow>(sql, namespace, subject).map(toFact)]),
      );
    },

    async log(after, limit, kinds) {
      // The plus keeps the planner on the position, which is already in order.
      const query = select(
        "SELECT * FROM facts",
        [["+namespace = ? AND position > ?", namespace, after], oneOf("kind", kinds)],
        "position",
        { limit },
      );
      return db.all<FactRow>(...query).map((row) => ({ position: row.position, fact: toFact(row) }));
    },

    async knownFacts(ids) {
      const sql = `SELECT id FROM facts WHERE namespace = ? AND id ${IN_LIST}`;
      return new Set(db.column<string>(sql, namespace, JSON.stringify(ids)));
    },

    async append(drafts, now) {
      let last = db.get<Identity>("SELECT origin, seq, clock FROM identity") as Identity;
      const added: Fact[] = [];
      for (const draft of drafts) {
        const next = { origin: last.origin, seq: last.seq + 1, clock: Math.max(last.clock + 1, now) };
        const fact = { ...draft, ...next, at: now };
        if (!insert(fact)) continue;
        added.push(fact);
        last = next;
      }
      if (added.length > 0) db.run("UPDATE identity SET seq = ?, clock = ?", last.seq, last.clock);
      return added;
    },

    async merge(facts) {
      const added = facts.filter(insert);
      const clock = added.reduce((latest, fact) => Math.max(latest, fact.clock), 0);
      db.run("UPDATE identity SET clock = ?1 WHERE clock < ?1", clock);
      return added;
    },

    async erase(ids) {
      db.run(
        `UPDATE facts SET payload = NULL WHERE namespace = ? AND id ${IN_LIST}`,
        namespace,
        JSON.stringify(ids),
      );
    },
  } satisfies Partial<Writer>;
}
