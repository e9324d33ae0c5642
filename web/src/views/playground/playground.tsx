import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { FlaskConical } from "lucide-react";
import { type FormEvent, type KeyboardEvent, useState } from "react";
import { Checkbox, Form, TextArea, TextField } from "react-aria-components";
import { send } from "../../api/client.ts";
import { useApi, useAskedProject, useProjects } from "../../api/queries.ts";
import type { Findings, Question } from "../../api/types.ts";
import { projectName } from "../../format.ts";
import { Button, Choice, Segments } from "../../parts/controls.tsx";
import { Page } from "../../parts/page.tsx";
import { Empty, Loaded } from "../../parts/states.tsx";
import { currentParam, setParams, useProject } from "../../routing.ts";
import { useProjectOptions } from "../../sidebar.tsx";
import { Answer, type ExplainedGuidance } from "./answer.tsx";

const QUESTION_TYPES = [
  ["task", "A task"],
  ["error", "An error"],
  ["command", "A command"],
] as const;
type QuestionType = (typeof QUESTION_TYPES)[number][0];
const EXAMPLES: Record<QuestionType, string> = {
  task: "Add a health route, and run the tests",
  error: "sh: 1: vitest: not found",
  command: "git push",
};
/** A server refuses a much longer address, so a long question is asked without being put there. */
const MAX_URL_TEXT_LENGTH = 1500;

interface QuestionInput {
  sort: QuestionType;
  text: string;
  costly: boolean;
}

function readInputFromUrl(): QuestionInput {
  const sort = QUESTION_TYPES.find(([name]) => currentParam(name))?.[0] ?? "task";
  return { sort, text: currentParam(sort) ?? "", costly: currentParam("stakes") === "high" };
}

function toQuestion({ sort, text, costly }: QuestionInput, project?: string): Question {
  return {
    [sort]: text,
    ...(sort === "command" && { tool: "bash" }),
    ...(costly && { stakes: 1 }),
    project,
    explain: true,
  };
}

function Suggestions({ ask }: { ask(error: string, project: string): void }) {
  const { data } = useApi<Findings>("findings", { project: useProject() });
  const examples = data?.mistakes.filter(({ fix }) => fix).slice(0, 3) ?? [];
  return (
    <Empty icon={FlaskConical} title="See what an agent would be told">
      <p>
        Nothing that you ask here is recorded.{examples.length > 0 && " Try an error that this bank has met:"}
      </p>
      {examples.map(({ message, project }) => (
        <Button key={project + message} onPress={() => ask(message, project)}>
          <span className="clip mono">{message}</span>
          <small>{projectName(project)}</small>
        </Button>
      ))}
    </Empty>
  );
}

export function Playground() {
  const [asked, setAsked] = useState(readInputFromUrl);
  const [typed, setTyped] = useState(asked.text);
  const projects = useProjects();
  const project = useAskedProject();
  // Asking the same again is a new request, so that it follows a failure and never shows an old answer for a new one.
  const [attempt, setAttempt] = useState(0);
  const options = useProjectOptions();
  const question = toQuestion(asked, project);
  const hasQuestion = asked.text.trim() !== "";
  const recalled = useQuery({
    queryKey: ["recall", question, attempt],
    queryFn: () => send<ExplainedGuidance>("POST", "recall", question),
    enabled: hasQuestion && !projects.isPending,
    placeholderData: keepPreviousData,
  });

  const ask = (changes: Partial<QuestionInput>, where = currentParam("project")) => {
    const next = { ...asked, text: typed, ...changes };
    setAsked(next);
    setAttempt(attempt + 1);
    if (projects.isError) void projects.refetch();
    setTyped(next.text);
    const text = next.text.length <= MAX_URL_TEXT_LENGTH ? next.text : "";
    setParams({
      task: "",
      error: "",
      command: "",
      [next.sort]: text,
      stakes: next.costly ? "high" : "",
      project: where,
    });
  };
  const submit = (event: FormEvent) => {
    event.preventDefault();
    ask({});
  };
  const onKeyDown = (event: KeyboardEvent) => {
    if (event.key === "Enter" && !event.shiftKey && !event.nativeEvent.isComposing) submit(event);
  };
  return (
    <Page title="Playground">
      <div className="playground">
        <Form className="composer" onSubmit={submit}>
          <TextField aria-label="Question" value={typed} onChange={setTyped}>
            <TextArea
              rows={2}
              placeholder={EXAMPLES[asked.sort]}
              onKeyDown={onKeyDown}
              className={asked.sort === "task" ? "" : "mono"}
            />
          </TextField>
          <div className="inline wraps">
            <Segments
              label="What it is"
              value={asked.sort}
              options={QUESTION_TYPES}
              onChange={(sort) => ask({ sort })}
            />
            {options.length > 0 && (
              <Choice
                label="Asked in"
                value={project}
                options={options.map(([name, label]) => [name, `In ${label}`])}
                onChange={(where) => ask({}, where)}
              />
            )}
            <Checkbox
              className="checkbox grow"
              isSelected={asked.costly}
              onChange={(costly) => ask({ costly })}
            >
              <i />
              High stakes
            </Checkbox>
            <Button type="submit" tone="primary" shortcut="↵">
              Recall
            </Button>
          </div>
        </Form>
        {hasQuestion ? (
          <Loaded query={recalled}>{(guidance) => <Answer guidance={guidance} />}</Loaded>
        ) : (
          <Suggestions ask={(text, where) => ask({ sort: "error", text }, where)} />
        )}
      </div>
    </Page>
  );
}
