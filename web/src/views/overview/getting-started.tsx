import { Code } from "../../parts/text.tsx";

const STEPS = [
  [
    "Learn from your history",
    "It reads your coding agents' history on this machine, or the files that you name.",
    "reasoningbank learn",
  ],
  [
    "Connect your agents",
    "Hooks then record each run, and bring a fix up when its error happens.",
    "reasoningbank init",
  ],
  ["Or bring what your team knows", "Lessons in Markdown, YAML or JSON.", "reasoningbank lessons add FILE"],
] as const;

export function GettingStarted() {
  return (
    <div className="begin">
      <h2>This bank is empty</h2>
      <p className="muted">It needs no key and no model to begin. This page fills in as it learns.</p>
      <ol>
        {STEPS.map(([title, about, command]) => (
          <li key={title}>
            <h3>{title}</h3>
            <p className="muted">{about}</p>
            <Code text={command} />
          </li>
        ))}
      </ol>
    </div>
  );
}
