// What a coordinator asks of an agent, one JSON line at a time. Experience does not go this way: banks sync it.
import type { ErrorCode, Exchange, LearningMode, PeerInput } from "../../index.ts";
import type { PortableStrategy } from "../agent/load.ts";
import type { Trader, Turn } from "../agent/trader.ts";

export interface Enrolment {
  name: string;
  project: string;
  strategies: PortableStrategy[];
  rules: Trader["rules"];
  learning: LearningMode[];
  coordinator: PeerInput;
  transport?: Exchange["transport"];
}

export interface Requests {
  /** Answers with the key of the agent's bank. */
  enrol(enrolment: Enrolment): Promise<string>;
  /** Exchanges with the coordinator's bank, and says over what. */
  sync(nothing: null): Promise<Exchange["transport"]>;
  /** Plays an episode unless the bank holds it already, then syncs. */
  play(turn: Turn): Promise<void>;
}

export type Request = {
  [Name in keyof Requests]: { name: Name; body: Parameters<Requests[Name]>[0] };
}[keyof Requests];

/** A fault with a code is in what the user gave, and would recur in any replacement. */
export type Reply = { value?: unknown; fault?: string; code?: ErrorCode };

/** Begins each reply, to tell it from whatever a strategy prints. */
export const REPLY_MARK = "\u001ereply ";
