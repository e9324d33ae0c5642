import type { Json } from "./json.ts";
import type { Features } from "./state.ts";

/** One action and what came of it. */
export interface Step {
  /** The agent's own id for the call. */
  id?: string;
  tool: string;
  /** A shell tool's command, or another tool's arguments. */
  input?: Json;
  output?: string;
  /** Set when the tool itself reported failure. Errors that only show in `output` are detected later. */
  error?: string;
  exitCode?: number;
  /** Why the call did not run to its end. Such a step is neither a failure nor a success of the call. */
  skipped?: "refused" | "unapproved" | "cancelled" | "unanswered";
  /** What the user said right after this step, while the run went on. */
  feedback?: string;
  thought?: string;
  decision?: string;
  reasoning?: string;
  alternatives?: string[];
  /** How the decision turned out. */
  outcome?: string;
  state?: Json;
  /** The state as numbers. With a reward, the step teaches what its tool earns in states like this one. */
  features?: Features;
  reward?: number;
  /** Milliseconds since the epoch, like every time in the model. */
  at?: number;
  durationMs?: number;
  /** Tokens that the step added to the conversation: thought, call and the whole output. */
  tokens?: number;
  /** Set by the bank when retention has dropped the thought or the output, or the end of the input. */
  pruned?: true;
}

/** An outcome stated by a person, a program or a benchmark. It beats any judge. */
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
  [fact: string]: string | number | boolean | undefined;
}

/** A run as a reader or a program hands it over. Only `task` and `steps` are required. */
export interface RecordedRun {
  /** Stays the same while the run grows. Default: a digest of the run. */
  id?: string;
  /** Tells apart different runs that their source gave one id. It must not change as the run grows. */
  fingerprint?: string;
  task: string;
  /** Shared by attempts at one task, which count once as evidence. Default: a digest of the task's text. */
  taskId?: string;
  project?: string;
  agent?: string;
  model?: string;
  /** The conversation that the run is part of. */
  session?: string;
  startedAt?: number;
  endedAt?: number;
  context?: RunContext;
  steps: Step[];
  /** The agent's last message. */
  answer?: string;
  /** The user's next message, which may thank or correct the agent. */
  reaction?: string;
  successes?: string[];
  failures?: string[];
  adaptations?: string[];
  outcome?: Outcome;
}

/** One attempt at one task, as the bank holds it: redacted, condensed and placed in a project. */
export interface Run extends Omit<RecordedRun, "outcome"> {
  id: string;
  taskId: string;
  project: string;
}
