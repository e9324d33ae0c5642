// Rules: what a person wants of every agent, from their own words.
// 1. `observe.ts` keeps each run's sentences and memory notes.
// 2. `sayings.ts` dates them, and cuts them into clauses.
// 3. `recurrence.ts` and `wishes.ts` group the clauses that say one thing, and decide which groups are sure.
//    `backing.ts` adds the notes that a person's words stand behind.
// 4. `wording.ts` and `lessons.ts` make each group a rule, and apply what was said later.
//    `moments.ts` finds when a rule is due, and `customs.ts` adds those that nobody states.
// `everywhere.ts` does the same across a person's projects.
import type { Candidate } from "../../../../model/lesson.ts";
import type { Observation } from "../../../../model/observation.ts";
import { LOCAL_USER } from "../../../../model/owner.ts";
import type { Reader } from "../../../../store/port.ts";
import type { Distiller } from "../distiller.ts";
import { findCustoms } from "./customs.ts";
import { draftRuleForAll, findSharedWishes, instructionsOnly } from "./everywhere.ts";
import { personalTopic } from "./identity.ts";
import { draftRule, settleRules } from "./lessons.ts";
import { createMomentFinder } from "./moments.ts";
import { observeTalk, type Talk } from "./observe.ts";
import { rarityAmong } from "./recurrence.ts";
import { listSayings } from "./sayings.ts";
import { findWishes } from "./wishes.ts";

/** Rules are drawn from a person's first and latest 5,000 requests in a project: years of daily work. */
const SAMPLE_EDGE = 5000;

function distilProjectRules(observations: Observation<Talk>[]): Candidate[] {
  const sayings = listSayings(observations);
  const rarity = rarityAmong(sayings);
  const notes = observations.flatMap(({ run, at, data: { notes = [], conversation } }) =>
    notes.map((note) => ({ ...note, run, at, conversation })),
  );
  const owner = observations[0]?.data.owner;
  const findMoment = createMomentFinder(observations.map(({ data }) => data.doing ?? []));
  const drafts = findWishes(sayings, notes, rarity).flatMap(
    (wish) => draftRule(wish, owner, rarity, findMoment) ?? [],
  );
  const rules = settleRules(drafts, sayings);
  const active = rules.filter(({ inactive, supersededBy }) => !inactive && !supersededBy);
  return [...rules, ...findCustoms(sayings, active, owner)];
}

function distilSharedRules(observations: Observation<Talk>[]): Candidate[] {
  const sayings = listSayings(observations);
  const [owner, rarity] = [observations[0]?.data.owner, rarityAmong(sayings)];
  const drafts = findSharedWishes(sayings).flatMap((wish) => draftRuleForAll(wish, owner, rarity) ?? []);
  return settleRules(drafts, sayings);
}

export const ruleDistiller: Distiller<Talk> = {
  name: "rules",
  readsTalk: true,
  sampleEdge: SAMPLE_EDGE,
  observe(judged) {
    const data = observeTalk(judged);
    return data ? [{ topic: personalTopic(judged.run.project, judged.owner), data }] : [];
  },
  distil: distilProjectRules,
};

export const sharedRuleDistiller: Distiller<Talk> = {
  name: "shared-rules",
  spansProjects: true,
  readsTalk: true,
  sampleEdge: SAMPLE_EDGE,
  observe(judged) {
    const data = instructionsOnly(observeTalk(judged));
    return data ? [{ topic: personalTopic("all", judged.owner), data }] : [];
  },
  distil: distilSharedRules,
};

/** The runs of a project in which a person typed anything that could be a rule, oldest first. */
export async function listSpokenRuns(reader: Reader, project: string, owner: string) {
  const topic = `${ruleDistiller.name}/${personalTopic(project, owner === LOCAL_USER ? undefined : owner)}`;
  const observations = (await reader.observations(topic, SAMPLE_EDGE)) as Observation<Talk>[];
  return observations
    .filter(({ data }) => data.sentences.length > 0)
    .map(({ run, at, data }) => ({ conversation: data.conversation || run, at }));
}
