// A run as one list: its task, its steps, and what was said among them.
import type { Message, Timeline, TimelineStep } from "../../api/types.ts";

export type RunRow = { address: RowAddress } & (
  | { type: "task"; message?: Message }
  | { type: "step"; index: number; mark: TimelineStep }
  | { type: "message"; message: Message }
  | { type: "answer" }
  | { type: "reaction"; message: Message }
);

/** What names a row in the URL, counted from 1. Words that the run holds as no message go by the step before them. */
export type RowAddress = { step?: number; message?: number; after?: number };

export function listRunRows({ run, marks, request }: Timeline): RunRow[] {
  const { messages = [], answer, reaction } = run;
  const asked = request === undefined ? undefined : messages[request];
  const rows: RunRow[] = asked?.step === 0 ? [] : [{ type: "task", message: asked, address: {} }];
  const answered = messages.findLast(({ kind }) => kind === "reply");
  let [next, hasAnswer] = [0, false];
  const addMessagesUpTo = (step: number) => {
    for (let message = messages[next]; message && message.step <= step; message = messages[next]) {
      const address = { message: ++next };
      const isAnswer = message === answered && message.step >= marks.length && message.text === answer;
      if (message === asked && message.step === 0) rows.push({ type: "task", message, address });
      else rows.push(isAnswer ? { type: "answer", address } : { type: "message", message, address });
      hasAnswer ||= isAnswer;
    }
  };
  const ofUser = (kind: Message["kind"], text: string, step: number) => ({
    message: { from: "person" as const, kind, text, step },
    address: { after: step },
  });
  for (const [index, mark] of marks.entries()) {
    addMessagesUpTo(index);
    rows.push({ type: "step", index, mark, address: { step: index + 1 } });
    if (mark.feedback) rows.push({ type: "message", ...ofUser("aside", mark.feedback, index + 1) });
  }
  addMessagesUpTo(Number.POSITIVE_INFINITY);
  if (answer && !hasAnswer && answered?.text !== answer)
    rows.push({ type: "answer", address: { step: marks.length + 1 } });
  if (reaction) {
    const { message } = ofUser("request", reaction, marks.length);
    const address = { after: marks.length + Number(Boolean(marks.at(-1)?.feedback)) };
    // Whoever starts a subagent is not its user.
    const sender = run.context?.subagent ? ({ from: "agent", kind: "task" } as const) : {};
    rows.push({ type: "reaction", message: { ...message, ...sender, at: run.reactionAt }, address });
  }
  return rows;
}

/** The row that an address names. A step beyond the last is the end, and any other unknown address is the task. */
export function findRunRow(rows: RunRow[], wanted: RowAddress): number {
  const names = (["message", "after", "step"] as const).filter((name) => wanted[name] !== undefined);
  const found = rows.findIndex(({ address }) => names.some((name) => address[name] === wanted[name]));
  if (found >= 0) return found;
  return (wanted.step ?? 0) > 0 ? rows.length - 1 : rows.findIndex(({ type }) => type === "task");
}
