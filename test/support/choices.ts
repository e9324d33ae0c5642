import { seeded } from "./chance.ts";

export const OPTIONS = ["postgres", "sqlite", "files"];
export const rule = ({ writers, offline }) => (writers > 4 ? "postgres" : offline ? "sqlite" : "files");

/** Runs with two facts that matter and three that do not. */
export function choices(
  seed,
  count,
  chanceOfSuccess,
  choose = (_, random) => OPTIONS[Math.floor(random() * 3)],
) {
  const random = seeded(seed);
  return Array.from({ length: count }, (_, n) => {
    const facts = {
      writers: 1 + Math.floor(random() * 10),
      offline: random() < 0.5,
      urgent: random() < 0.5,
      size: Math.floor(random() * 1000),
      team: ["red", "green", "blue"][Math.floor(random() * 3)],
    };
    const approach = choose(facts, random);
    const success = random() < chanceOfSuccess(approach === rule(facts));
    return {
      id: `r${n}`,
      task: `Store ${seed} ${n}`,
      context: { ...facts, approach },
      steps: [],
      outcome: { success },
    };
  });
}
export const noisy = (right) => (right ? 0.85 : 0.2);
