import { SHELL, toolFamily } from "../../../model/call.ts";
import type { Change } from "../../../model/change.ts";
import { TESTS_FAILED, UNEXPLAINED } from "../../../model/errors/detect.ts";
import { SLOT } from "../../../model/errors/signature.ts";
import type { Failure } from "../../../model/failure.ts";
import { clip, oneLine } from "../../../model/text.ts";
import type { Move } from "./moves.ts";
import { type Recovery, recover, type Trail } from "./recovery.ts";
import { shellTrail } from "./shell-trail.ts";
import { toolTrail } from "./tool-trail.ts";

/** One error in one run, and what the agent did about it. */
export interface Episode extends Failure, Recovery, Pick<Trail, "call" | "head" | "form"> {
  tool: string;
  step: number;
}

/** Enough for a command or a line of code to be recognised. */
const TEXT_CHARS = 140;
/** An error that recurs more often than this in one run teaches nothing more by it. */
const MAX_TRIES = 3;

/** An episode for each distinct error of a run: the first time that it was got over, or else the first. */
export function episodesOf(moves: Move[]): Episode[] {
  const episodes = new Map<string, { episode: Episode; tries: number }>();
  const files = new Map<string, string>();
  for (const [position, move] of moves.entries()) {
    for (const [file, code] of move.writes) files.set(file, code);
    const { failure } = move;
    if (!failure || failure.signature === TESTS_FAILED || failure.signature === UNEXPLAINED) continue;
    const tool = toolFamily(move.step.tool);
    const key = `${tool}\n${failure.signature}`;
    const earlier = episodes.get(key);
    if (earlier && (earlier.episode.end !== undefined || earlier.tries >= MAX_TRIES)) continue;
    const trail = tool === SHELL ? shellTrail(move, failure, files) : toolTrail(move);
    if (!trail) continue;
    const recovery = condensed(recover(moves, position, failure, trail), failure);
    const { call, head, form } = trail;
    const episode = {
      ...failure,
      ...recovery,
      tool,
      step: move.index,
      call: short(call),
      head,
      ...(form && { form }),
    };
    const better = !earlier || recovery.end !== undefined;
    episodes.set(key, { episode: better ? episode : earlier.episode, tries: (earlier?.tries ?? 0) + 1 });
  }
  return [...episodes.values()].map(({ episode }) => episode);
}

const short = (text: string) =>
  clip(oneLine(text.slice(0, TEXT_CHARS * 2).replace(/ 2>(?:&1|\/dev\/null)/g, "")), TEXT_CHARS);

/** The name that the error is about becomes a slot, so that "install numpy" and "install scipy" are one change. */
function condensed(recovery: Recovery, { subject }: Failure): Recovery {
  const open = (change: Change): Change => {
    const [sort, target, detail] = change;
    if (!subject || sort !== "run") return change;
    const parts = detail.split(/([/-])/);
    return [
      sort,
      target,
      detail === subject ? SLOT : parts.map((part) => (part === subject ? SLOT : part)).join(""),
    ];
  };
  return {
    ...recovery,
    worked: recovery.worked.map((tried) => ({
      ...tried,
      change: open(tried.change),
      text: short(tried.text),
    })),
    failed: recovery.failed.map(open),
  };
}
