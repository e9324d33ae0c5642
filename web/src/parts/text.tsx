// Users' text only ever becomes text nodes. Nothing here or elsewhere in the page parses markup.
import { Check, Copy } from "lucide-react";
import { createElement, Fragment, useState } from "react";
import { ago } from "../format.ts";
import { Button } from "./controls.tsx";

/** Text in which `backticks` set off code. */
export function Prose({ text }: { text: string }) {
  const parts = text
    .split(/`([^`\n]+)`/)
    .map((part, index) => (index % 2 === 1 ? createElement("code", null, part) : part));
  return createElement(Fragment, null, ...parts);
}

/** Paragraphs, and blocks of code between fences. */
export function Passage({ text }: { text: string }) {
  const parts = text
    .split(/^```.*\n((?:(?!```).*\n)*)```[ \t]*$/m)
    .map((part, index) =>
      index % 2 === 1
        ? createElement(Code, { text: part.trimEnd() })
        : part.trim() && createElement("p", null, createElement(Prose, { text: part.trim() })),
    );
  return createElement("div", { className: "passage" }, ...parts);
}

const COPIED_MS = 1500;

/** A patch's lines, with those that it adds marked. */
function PatchLines({ text }: { text: string }) {
  const lines = text
    .split(/^/m)
    .map((line) =>
      line.startsWith("+") && !line.startsWith("+++ ") ? createElement("ins", null, line) : line,
    );
  return createElement(Fragment, null, ...lines);
}

export function Code({ text, tone, isPatch }: { text: string; tone?: "bad"; isPatch?: boolean }) {
  const [copied, setCopied] = useState(false);
  const copy = async () => {
    await navigator.clipboard.writeText(text);
    setCopied(true);
    setTimeout(() => setCopied(false), COPIED_MS);
  };
  return (
    <div className="code" data-tone={tone}>
      <pre>{isPatch ? <PatchLines text={text} /> : text}</pre>
      {/* A page that is served without TLS has no clipboard. */}
      {window.isSecureContext && (
        <Button
          tone="quiet"
          icon={copied ? Check : Copy}
          aria-label={copied ? "Copied" : "Copy"}
          onPress={copy}
        />
      )}
    </div>
  );
}

export function RelativeTime({ at }: { at?: number }) {
  return <span title={at ? new Date(at).toLocaleString() : undefined}>{ago(at)}</span>;
}

const MAX_TASK_LENGTH = 300;

/** The start of a task. Put it in a `.clip` element, which shows it as one line. */
export function TaskLine({ task }: { task: string }) {
  return (
    <Prose
      text={
        task
          .slice(0, MAX_TASK_LENGTH)
          .replace(/^```.*$/gm, "")
          .trim() || "No task given"
      }
    />
  );
}
