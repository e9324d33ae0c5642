import type { Json } from "./json.ts";
import type { Message } from "./message.ts";
import type { Features } from "./state.ts";
import type { WordSignals } from "./verdict.ts";

/** One action and what came of it. */
export interface Step {
  /** The agent's own id for the call. */
  id?: string;
  /** The tool's name, such as `bash` or `get_order`. */
  tool: string;
  /** A shell tool's command, or another tool's arguments. */
  input?: Json;
  /** What the tool printed or returned. */
  output?: string;
  /** Set when the tool itself reported failure. Errors that only show in `output` are detected later. */
  error?: string;
  /** A command's exit status. */
  exitCode?: number;
  /** Why the call did not run to its end. Such a step is neither a failure nor a success of the call. */
  skipped?: "refused" | "unapproved" | "cancelled" | "unanswered";
  /** Who stopped the call. A `person` goes with `skipped: "refused"`, and the others with `"unapproved"`. */
  refusedBy?: "person" | "hook" | "policy" | "sandbox";
  /** What the hook, the policy or the sandbox said. A person's reason is `feedback`. */
  refusal?: string;
  /** How the call ended is not known: it went on in the background, or its source keeps no results. */
  pending?: boolean;
  /** The call asked to run outside the agent's sandbox. */
  escalated?: boolean;
  /** The files that the call changed. Default: those that its input shows. */
  edits?: string[];
  /** What the call wrote to the agent's own memory files. Default: what its input shows. */
  note?: string;
  /** What the user said right after this step, while the run went on. */
  feedback?: string;
  /** What the agent said or thought before the call. */
  thought?: string;
  /** The option that the agent chose at this step. Decisions teach decision trees. */
  decision?: string;
  /** Why it chose that option. */
  reasoning?: string;
  /** The options that it did not choose. */
  alternatives?: string[];
  /** How the decision turned out. */
  outcome?: string;
  /** The facts at the time of the decision. */
  state?: Json;
  /** The state as numbers. With a reward, the step teaches what its tool earns in states like this one. */
  features?: Features;
  /** What the step earned, on any scale. */
  reward?: number;
  /** Milliseconds since the epoch, like every time in the model. */
  at?: number;
  durationMs?: number;
  /** The folder that the call ran in, when that is not the run's. */
  cwd?: string;
  /** Tokens that the step added to the conversation: thought, call and the whole output. */
  tokens?: number;
  /** Set by the bank when retention has dropped the thought or the output, or the end of the input. */
  pruned?: true;
}

/** An outcome stated by a person, a program or a benchmark. It overrides any judge. */
export interface Outcome {
  success: boolean;
  /** From 0 to 1. Default: 1 for a success and 0 for a failure. */
  score?: number;
  reason?: string;
}

/** Where a run took place. Any further plain facts may be added, for habits and decision trees. */
export interface RunContext {
  cwd?: string;
  branch?: string;
  /** The repository's remote, as the transcript shows it. */
  remote?: string;
  /** The repository from whose checkpoints it was read. Others may have written it, so it teaches only its project. */
  checkpointsOf?: string;
  [fact: string]: string | number | boolean | undefined;
}

/** A run as a reader or a program hands it over. Only `task` and `steps` are required. */
export interface RecordedRun {
  /** Stays the same while the run grows. Default: a digest of the run. */
  id?: string;
  /** Tells apart different runs that their source gave one id. It must not change as the run grows. */
  fingerprint?: string;
  /** What the agent was asked to do. */
  task: string;
  /** Shared by attempts at one task, which count once as evidence. Default: a digest of the task's text. */
  taskId?: string;
  /** Default: the repository of `context.cwd`, or else the bank's project. */
  project?: string;
  /** The name of the agent or program that made the run. */
  agent?: string;
  /** The language model that the agent used. */
  model?: string;
  /** The conversation that the run is part of. */
  session?: string;
  /** Milliseconds since the epoch. */
  startedAt?: number;
  endedAt?: number;
  context?: RunContext;
  steps: Step[];
  /** What was said, in order. The first is usually the request that `task` is taken from. */
  messages?: Message[];
  /** The agent's last message. */
  answer?: string;
  /** The user's next message, which may thank or correct the agent. */
  reaction?: string;
  /** When and where `reaction` was typed. It decides whether that may be recorded, and the place is not stored. */
  reactionFrom?: Pick<Step, "at" | "cwd">;
  /** What went well, in the agent's own words. */
  successes?: string[];
  /** What went badly. */
  failures?: string[];
  /** What the agent changed on the way. */
  adaptations?: string[];
  /** How the run ended, if known. Without it, the judges decide. */
  outcome?: Outcome;
}

/** One attempt at one task, as the bank holds it: redacted, condensed and placed in a project. */
export interface Run extends Omit<RecordedRun, "outcome" | "reactionFrom"> {
  id: string;
  taskId: string;
  project: string;
  /** When `reaction` was first said. */
  reactionAt?: number;
  /** Only in a copy without its owner's words: what those words said of the outcome. */
  wordSignals?: WordSignals;
}
