import type { Message } from "../../model/message.ts";

const textKey = ({ kind, text }: Message) => `${kind === "reply"} ${text}`;

/**
 * Pairs each of `read` with its copy in `stored`: by id, or else by text, in order. Hooks know no ids, and may take
 * a message for another kind or put it at another step.
 */
function pairCopies(stored: Message[], read: Message[]): Map<Message, Message> {
  const pairs = new Map<Message, Message>();
  const free = new Set(stored);
  const pairBy = (
    keyOf: (message: Message) => string | undefined,
    fits: (a: Message, b: Message) => boolean,
  ) => {
    const groups = new Map<string | undefined, Message[]>();
    for (const message of free) {
      const key = keyOf(message);
      if (key !== undefined && !groups.get(key)?.push(message)) groups.set(key, [message]);
    }
    for (const message of read) {
      if (pairs.has(message)) continue;
      const copy = groups.get(keyOf(message))?.find((other) => free.has(other) && fits(message, other));
      if (copy && free.delete(copy)) pairs.set(message, copy);
    }
  };
  pairBy(
    ({ id, kind }) => id && `${kind} ${id}`,
    () => true,
  );
  pairBy(textKey, (a, b) => a.id !== undefined && a.id === b.id);
  const lacksId = (a: Message, b: Message) => a.id === undefined || b.id === undefined;
  pairBy(textKey, (a, b) => lacksId(a, b) && a.step === b.step);
  pairBy(textKey, lacksId);
  return pairs;
}

/**
 * A hook may be told that a schedule, an event or a script sent a prompt, which the transcript logs as the user's. Only
 * Claude Code's transcript knows scripts better, since its hooks take a chat app for one.
 */
export function withKnownSender(message: Message, copy: Message | undefined, agent?: string): Message {
  const isScripted = copy?.kind === "prompt" && agent !== undefined && agent !== "claude-code";
  const isAutomatic = isScripted || copy?.kind === "schedule" || copy?.kind === "notification";
  return isAutomatic && message.from === "person"
    ? { ...message, from: copy.from, kind: copy.kind }
    : message;
}

const isReply = ({ kind, id }: Message) => kind === "reply" && id === undefined;

/** An earlier copy ends with the agent's words so far. They go if it said more before a person spoke. */
function withoutInterimReplies(messages: Message[], doubtful: Set<string>): Message[] {
  const interim = new Set<Message>();
  let latest: Message | undefined;
  for (const message of messages) {
    if (message.from === "person") latest = undefined;
    if (!isReply(message)) continue;
    const isOlder = latest?.step === message.step && (message.at ?? 0) < (latest.at ?? 0);
    const older = isOlder ? message : latest;
    if (older && doubtful.has(older.text)) interim.add(older);
    if (!isOlder) latest = message;
  }
  return messages.filter((message) => !interim.has(message));
}

/** The messages of two copies of one run, each once. A message keeps its first time, and stays taken back. */
export function mergeMessages(
  stored: Message[] = [],
  read: Message[] = [],
  agent?: string,
): Message[] | undefined {
  const pairs = pairCopies(stored, read);
  const positions = new Map(stored.map((message, index) => [message, index]));
  const paired = new Set(pairs.values());
  const merged: Message[] = [];
  let next = 0;
  const keepStoredUpTo = (end: number) => {
    merged.push(...stored.slice(next, end).filter((message) => !paired.has(message)));
    next = Math.max(next, end);
  };
  for (const message of read) {
    const known = pairs.get(message);
    if (known) keepStoredUpTo(positions.get(known) ?? 0);
    // A transcript knows better than hooks who spoke.
    if (known?.id !== undefined && message.id === undefined) merged.push(known);
    else {
      const isEarlier = known?.at !== undefined && known.at < (message.at ?? Number.POSITIVE_INFINITY);
      const kept = known?.quoted ? { ...known, quoted: undefined } : known;
      merged.push({ ...kept, ...withKnownSender(message, known, agent), ...(isEarlier && { at: known.at }) });
    }
  }
  keepStoredUpTo(stored.length);
  merged.sort((a, b) => a.step - b.step);
  if (stored.length === 0 || read.length === 0) return merged.length > 0 ? merged : undefined;
  const alone = [...stored.filter((one) => !paired.has(one)), ...read.filter((one) => !pairs.has(one))];
  return withoutInterimReplies(merged, new Set(alone.filter(isReply).map(({ text }) => text)));
}
