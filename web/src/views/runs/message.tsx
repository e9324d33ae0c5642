import { Bot, Cog, type LucideIcon, User } from "lucide-react";
import type { ReactNode } from "react";
import type { Message } from "../../api/types.ts";
import { clock, day } from "../../format.ts";
import { Badge } from "../../parts/badges.tsx";
import { Passage, Prose } from "../../parts/text.tsx";

const SPEAKERS: Record<Message["from"], [name: string, LucideIcon]> = {
  person: ["User", User],
  agent: ["Agent", Bot],
  program: ["Program", Cog],
};

/** A word for the list where the speaker's name is not enough, and a phrase for the detail. */
const KINDS: Record<Message["kind"], [word: string | undefined, phrase: string]> = {
  request: [undefined, "The user said"],
  command: ["Command", "The user ran a command"],
  aside: [undefined, "The user said, while the agent worked"],
  refusal: ["Refusal", "The user refused a call"],
  answer: ["Answer", "The user answered the agent’s question"],
  interruption: [undefined, "The user stopped the agent"],
  reply: [undefined, "The agent said"],
  task: ["Parent", "A parent agent asked"],
  teammate: ["Teammate", "Another agent said"],
  prompt: ["Script", "A script asked"],
  hook: ["Hook", "A hook said"],
  schedule: ["Schedule", "A schedule asked"],
  notification: ["Notification", "A program sent a notification"],
  skill: ["Skill", "A skill or a command was loaded"],
  plan: ["Plan", "An approved plan was loaded"],
  summary: ["Summary", "The conversation was summarised"],
};

const MAX_LINE_LENGTH = 300;

interface Props {
  message: Message;
  children?: ReactNode;
}

export function MessageRow({ message: { from, kind, text, takenBack }, children }: Props) {
  const [[name, Icon], [word, phrase]] = [SPEAKERS[from], KINDS[kind]];
  return (
    <div className="row step" data-from={from}>
      <span className="place">
        <Icon />
      </span>
      <i className="dot" />
      <span className="tool">{name}</span>
      <span className="clip grow words">
        <Prose text={text.slice(0, MAX_LINE_LENGTH) || phrase} />
      </span>
      {takenBack && <Badge tone="warn">Taken back</Badge>}
      {word && <Badge>{word}</Badge>}
      {children}
    </div>
  );
}

export function MessageDetail({ message: { from, kind, text, at, takenBack }, children }: Props) {
  return (
    <article>
      <div className="spread wraps">
        <h2>{KINDS[kind][1]}</h2>
        {at !== undefined && <small>{`${day(at)}, ${clock(at)}`}</small>}
      </div>
      {takenBack && (
        <p className="notice" data-tone="warn">
          The user later rewound the conversation to before this.
        </p>
      )}
      {text && <Passage text={text} />}
      {from !== "person" && kind !== "reply" && <small>No person typed this, so it makes no rule.</small>}
      {children}
    </article>
  );
}
