import { detectFailure } from "../../analysis/errors/detect.ts";
import { sanitiseRun, sanitiseStep } from "../../analysis/redact/sanitise.ts";
import { isSameText, variantId } from "../../analysis/runs/identity.ts";
import { initialRecallState, withExposures, withStep } from "../../analysis/runs/recall-state.ts";
import { lastRequest, newMessages, withMessage } from "../../analysis/runs/turns.ts";
import type { ActiveRun, ClosingFields } from "../../model/active-run.ts";
import { BankError } from "../../model/error.ts";
import type { Exposure } from "../../model/exposure.ts";
import type { FactDraft, RunPart } from "../../model/fact.ts";
import type { JudgedRun } from "../../model/judged-run.ts";
import { MAX_RUN_STEPS } from "../../model/limits.ts";
import { MESSAGE_KINDS, type Message } from "../../model/message.ts";
import type { RecordedRun, Run, Step } from "../../model/run.ts";
import { isEmptyQuestion } from "../../model/schemas/inputs.ts";
import { isGoAhead } from "../../transcripts/builder/request.ts";
import { parseRun, parseStep } from "../../transcripts/native.ts";
import type { Context } from "../context.ts";
import { uniqueId } from "../facts/append.ts";
import { initialVerdict, judgeRun, loadRun, verdictFact } from "../learn/judge/index.ts";
import { recall } from "../recall/recall.ts";
import { withEarlierLessons } from "../recall/session-guidance.ts";
import { trackConversation } from "./conversation.ts";
import { learnFromRun } from "./finish.ts";
import { openGate } from "./gate.ts";
import { createModeHandlers, type LearningMode } from "./learning-modes.ts";
import { appendLiveFacts, countStoredSteps, exposureFact, runPartFact } from "./live-facts.ts";
import type { Placement } from "./placement.ts";
import { toStoredRun } from "./prepare.ts";

/** What is known of a run at its start. Passing the id of a stored run resumes that run. */
export type RunStart = Omit<
  RecordedRun,
  "steps" | "outcome" | "endedAt" | "fingerprint" | keyof ClosingFields
> & {
  /** One mode or several. Default: `end`. */
  learning?: LearningMode | LearningMode[];
};

const hasEnded = ({ run, verdict }: JudgedRun) => run.endedAt !== undefined || verdict.judge === "stated";

/** The stored run that a start with an id resumes, if any, and the id to go on under. */
async function findResumed({ namespace }: Context, { id, task }: Run, stored?: JudgedRun) {
  const earlier = stored ?? (await loadRun(namespace, id));
  if (!earlier || !hasEnded(earlier) || isSameText(earlier.run.task, task)) return { id, earlier };
  // Another task under the id of a run that has ended is another run, and must not inherit its steps or verdict.
  const variant = variantId(id, `0 ${task}`);
  return { id: variant, earlier: await loadRun(namespace, variant) };
}

function openingFacts(head: Omit<Run, "steps">, carried: Exposure[]): FactDraft[] {
  const part = runPartFact(head, { head, from: 0, steps: [] });
  return carried.length > 0 ? [part, exposureFact(head, carried)] : [part];
}

/** Validates and sanitises a message, as one of a whole run is. */
function prepareMessage(given: Pick<Message, "kind" | "text" | "at">, placement: Placement): Message {
  const [message] =
    toStoredRun(parseRun({ task: "-", steps: [], messages: [given] }), placement).messages ?? [];
  if (message) return message;
  const kinds = Object.values(MESSAGE_KINDS).flat().join(", ");
  throw new BankError("invalid_input", `A message has a "text" and a "kind", which is one of: ${kinds}.`);
}

interface RunOptions {
  /** Has `finish` wait for a server's learner. */
  waits?: boolean;
  /** Opens the stored run again, and adds the given messages to it. */
  isNextTurn?: boolean;
  /** What its session's earlier runs were shown, and is still in force. */
  carried?: Exposure[];
}

/** Starts or resumes a run. `stored` saves a read when the caller has just loaded the run to resume. */
export async function startRun(
  context: Context,
  { learning, ...given }: RunStart,
  stored?: JudgedRun,
  { isNextTurn = false, carried = [], waits = false }: RunOptions = {},
): Promise<ActiveRun> {
  const modes = createModeHandlers(context, learning);
  const recorded = parseRun({ ...given, steps: [] });
  const gate = openGate(context);
  const placement = await gate.place(recorded);
  const { redact } = placement;
  const fresh = toStoredRun({ id: uniqueId(), startedAt: context.now(), ...recorded }, placement);
  fresh.messages &&= fresh.messages.map((message) => ({ at: context.now(), ...message }));
  const { id, earlier } =
    recorded.id === undefined
      ? { id: fresh.id, earlier: undefined }
      : await findResumed(context, fresh, stored);
  const { steps, ...head } = earlier?.run ?? { ...fresh, id };
  const { cwd, remote } = (earlier?.run ?? recorded).context ?? {};
  const place = { project: head.project, cwd, remote };
  /** A run whose request may not be stored is never recorded. */
  const refusedAtStart = await gate.refusal({ ...place, at: earlier ? undefined : recorded.startedAt });
  let leftOut = refusedAtStart;
  const refusal = async (more?: Pick<Step, "at" | "durationMs" | "cwd">) =>
    refusedAtStart ??
    (await openGate(context).refusal({
      ...place,
      at: more?.at,
      durationMs: more?.durationMs,
      cwd: more?.cwd ?? cwd,
    }));
  /** Whether a step was left out. The agent's later thoughts and its summary may repeat it. */
  let hasGap = false;
  const beganAt = earlier?.run.startedAt ?? context.now();
  if (!earlier && !leftOut) await appendLiveFacts(context, head, openingFacts(head, carried));
  /** What the user last asked in a session's run, which a paused turn does not store. */
  let request = lastRequest(isNextTurn ? fresh : head);
  const exposed = earlier?.exposures ?? carried;

  let recallState = withExposures(
    (earlier?.failures ?? []).reduce(withStep, {
      ...initialRecallState(head.id),
      steps: earlier?.droppedSteps ?? 0,
    }),
    exposed,
  );
  const conversation = trackConversation(context, head, exposed);
  let finished = false;
  let checks: Promise<unknown> = Promise.resolve();
  /** How many steps are stored or being stored. After a failed write, the next one includes its steps too. */
  let storedSteps = steps.length;
  /** Steps that another server added after this one read the run. Ours are placed after them. */
  let stepsAddedElsewhere = earlier ? undefined : 0;
  const store = async (part: Pick<RunPart, "head" | "urgent">, ...more: FactDraft[]): Promise<void> => {
    const from = storedSteps;
    const added = steps.slice(from);
    storedSteps = steps.length;
    /** Whether this write counts them. If it is tried again, there may be more. */
    let counts = false;
    try {
      await appendLiveFacts(context, head, async (reader) => {
        counts ||= stepsAddedElsewhere === undefined;
        if (counts) stepsAddedElsewhere = Math.max(0, ((await countStoredSteps(reader, head)) ?? 0) - from);
        return [
          runPartFact(head, { ...part, from: from + (stepsAddedElsewhere ?? 0), steps: added }),
          ...more,
        ];
      });
    } catch (error) {
      storedSteps = Math.min(storedSteps, from);
      throw error;
    }
  };
  const checkOpen = (): void => {
    if (finished) throw new BankError("invalid_input", `The run ${head.id} is finished. Start another.`);
  };
  /** Steps and messages that are not awaited one by one keep their order. */
  const refusalInOrder = (event: Parameters<typeof refusal>[0]) => {
    const refused = checks.then(() => refusal(event));
    checks = refused.catch(() => undefined);
    return refused;
  };
  /** Whether nothing was left out, so that the agent's words can repeat nothing private. */
  const isWhole = () => !hasGap && !openGate(context).wasPausedSince(beganAt);
  const addMessage = (message: Message): void => {
    head.messages = withMessage(head.messages, { ...message, step: steps.length });
  };

  if (isNextTurn && !leftOut) {
    delete head.endedAt;
    delete head.answer;
    for (const message of newMessages(head, fresh)) addMessage(message);
    await store({ head: { ...head } });
  }

  return {
    id: head.id,

    get leftOut() {
      return leftOut;
    },

    async recall(question = {}) {
      const isForTask = isEmptyQuestion(question);
      const turn = isForTask && head.session !== undefined ? request : undefined;
      const task = turn === undefined || isGoAhead(turn) ? head.task : turn;
      const asked = { project: head.project, ...question, ...(isForTask && { task }) };
      const { guidance, exposures } = await recall(context, asked, {
        ...recallState,
        arms: await conversation.arms(),
      });
      recallState = withExposures(recallState, exposures);
      if (!refusedAtStart) await conversation.note(exposures);
      if (turn === undefined) return guidance;
      return withEarlierLessons(context, guidance, conversation.exposures(), question.budget);
    },

    async message({ kind, text }) {
      checkOpen();
      const message = prepareMessage({ kind, text, at: context.now() }, placement);
      if (kind !== "reply") request = message.text;
      leftOut = await refusalInOrder(message);
      hasGap ||= leftOut !== undefined;
      if (leftOut || (message.from === "agent" && !isWhole())) return;
      addMessage(message);
      await store({ head: { ...head } });
    },

    async step(taken, { urgent } = {}) {
      checkOpen();
      const parsed = { at: context.now(), ...parseStep(taken) };
      const visited = parsed.cwd === undefined ? placement : await gate.place(recorded, [parsed.cwd]);
      const step = sanitiseStep(parsed, visited.redact);
      const failure = detectFailure(step);
      recallState = withStep(recallState, failure);
      leftOut = await refusalInOrder(parsed);
      hasGap ||= leftOut !== undefined;
      if (leftOut) return { failure };
      if (hasGap) delete step.thought;
      steps.push(step);
      const count = recallState.steps;
      if (count === MAX_RUN_STEPS + 1)
        context.warn(
          `The run ${head.id} has over ${MAX_RUN_STEPS} steps, so nothing will be learned from its middle ones. Finish it and start another.`,
        );
      // Only a part with a head makes a peer learn from the run.
      await store({ ...(urgent && { urgent }), ...(modes.learnsAt(count) && { head }) });
      await modes.afterStep(count, urgent);
      return { failure };
    },

    async finish({ success, score, reason, ...closing } = {}) {
      checkOpen();
      await checks;
      leftOut = await refusal();
      const whole = isWhole();
      const stated = success === undefined ? undefined : { success, score, ...(whole && { reason }) };
      const { outcome, ...end } = parseRun({
        ...(whole && closing),
        task: head.task,
        steps: [],
        outcome: stated,
      });
      if (head.messages && end.answer)
        addMessage(prepareMessage({ kind: "reply", text: end.answer, at: context.now() }, placement));
      const { steps: _, ...ended } = {
        ...head,
        ...sanitiseRun(end, redact),
        messages: head.messages,
        ...modes.atEnd(head, steps),
        endedAt: context.now(),
      };
      const run = { ...ended, steps };
      const verdict = await initialVerdict(context, run, outcome, redact);
      if (leftOut) {
        finished = true;
        return verdict ?? judgeRun(run, []).verdict;
      }
      await store({ head: ended }, ...(verdict ? [verdictFact(run, verdict, uniqueId())] : []));
      finished = true;
      return learnFromRun(
        context,
        run,
        { verdict, exposures: conversation.exposures(), waits },
        modes.afterRun,
      );
    },
  };
}
