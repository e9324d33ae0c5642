import { useRef, useState } from "react";
import { ListBox, ListBoxItem } from "react-aria-components";
import { get, hasStatus, lessonPath } from "../../api/client.ts";
import { asSeen, type Decided, type LessonAction, sendDecision, sendLessonAction } from "../../api/edits.ts";
import { type FoundLessons, useApiKeepingPrevious, useHasScope } from "../../api/queries.ts";
import type { Advice, Lesson } from "../../api/types.ts";
import { projectName } from "../../format.ts";
import { KindIcon } from "../../parts/badges.tsx";
import { Field, SearchBox } from "../../parts/controls.tsx";
import { EditDialog, Notice } from "../../parts/dialog.tsx";
import { Loaded } from "../../parts/states.tsx";
import { Prose } from "../../parts/text.tsx";
import { toast, toastDecision } from "../../parts/toast.tsx";
import { navigateTo, toLesson, toView } from "../../routing.ts";
import { Changes } from "./versions.tsx";

interface Props {
  lesson: Lesson;
  close(): void;
}

/** Decides about a lesson as it is on the screen, shows `message`, and offers to undo it. */
export async function applyDecision(lesson: Lesson, action: LessonAction, message: string, body?: object) {
  toastDecision(message, await sendLessonAction(lesson, action, body));
}

/**
 * The lesson as a dialog was opened on it, whatever the page shows meanwhile. Once the server has said that it
 * changed, `seen` is the lesson as it then was.
 */
function useOpenedLesson(lesson: Lesson) {
  const [opened] = useState(lesson);
  const [seen, setSeen] = useState(lesson);
  const rereadOnConflict = async (error: unknown): Promise<never> => {
    if (hasStatus(error, 409)) setSeen(await get<Lesson>(lessonPath(opened.id)));
    throw error;
  };
  return { opened, seen, rereadOnConflict };
}

const EDITABLE_FIELDS = ["title", "when", "content", "exceptions", "example"] as const;

/** A field as the form holds it, and as the server takes it. Exceptions are one to a line. */
const toTyped = (value: string | string[] = "") => [value].flat().join("\n");
const fromTyped = (name: string, text = "") =>
  name === "exceptions" ? text.split(/\r?\n/).filter((line) => line.trim() !== "") : text;

/** A written fix has a field for each of its errors. A mined fix's error comes from its runs. */
function errorsToEdit({ kind, fix, error, triggers = [] }: Lesson): string[] {
  if (error || fix) return error ?? [];
  // Release 0.1.0 kept only their signatures.
  const signatures = triggers.flatMap((one) => (one.startsWith("error:") ? one.slice("error:".length) : []));
  return signatures.length === 0 && kind === "fix" ? [""] : signatures;
}

function AdviceFields({ advice, errors }: { advice: Partial<Advice>; errors: string[] }) {
  return (
    <>
      <Field label="Title" name="title" defaultValue={advice.title} isRequired autoFocus />
      {errors.map((error, place) => (
        <Field
          key={error}
          label={errors.length > 1 ? `Error ${place + 1}` : "Error"}
          name={`error ${place}`}
          defaultValue={error}
          hint={place === 0 ? "With one, the lesson is recalled whenever an agent meets it." : undefined}
          rows={2}
          mono
        />
      ))}
      <Field label="When it applies" name="when" defaultValue={advice.when} rows={2} />
      <Field label="What to do" name="content" defaultValue={advice.content} rows={4} isRequired />
      <Field
        label="Exceptions, one to a line"
        name="exceptions"
        defaultValue={toTyped(advice.exceptions)}
        rows={2}
      />
      <Field label="Example" name="example" defaultValue={advice.example} rows={2} mono />
    </>
  );
}

/** The server accepts the source `person` only from an admin. */
const useSource = () => (useHasScope("admin") ? "person" : undefined);

function describeEdit(before: Lesson, { version, pendingVersion, status }: Lesson): string {
  if (pendingVersion && pendingVersion !== before.pendingVersion)
    return `Version ${pendingVersion} waits for an admin to accept it`;
  return `Saved as version ${version}${status === "proposed" ? ", which still waits to be accepted" : ""}`;
}

export function EditLessonDialog({
  lesson,
  close,
  onSaved = toastDecision,
}: Props & { onSaved?(message: string, decided: Decided): unknown }) {
  const source = useSource();
  const { opened, seen, rereadOnConflict } = useOpenedLesson(lesson);
  const errors = errorsToEdit(opened);
  const everClashed = useRef<(keyof Advice)[]>([]);
  const [clashes, setClashes] = useState<(keyof Advice)[]>([]);
  const submit = async (typed: Record<string, string>) => {
    // Only what was typed over is sent, so that a change made meanwhile to another field stays.
    const changed = EDITABLE_FIELDS.filter(
      (name) => toTyped(fromTyped(name, typed[name])) !== toTyped(opened[name]),
    );
    const error = errors.map((_, place) => typed[`error ${place}`] ?? "");
    const edits = {
      ...Object.fromEntries(changed.map((name) => [name, fromTyped(name, typed[name])])),
      ...(error.some((text, place) => text !== errors[place]) && {
        error: error.filter((text) => text.trim()),
      }),
    };
    const edited = Object.keys(edits) as (keyof Advice)[];
    setClashes([]);
    if (edited.length === 0) return toast("Nothing was changed");
    const fields = { ...edits, changes: typed.changes || undefined };
    const path = lessonPath(opened.id);
    // Of what others changed meanwhile, only the fields that clashed have been shown.
    const shown = Object.fromEntries(everClashed.current.map((name) => [name, seen[name]]));
    const body = { fields, source, seen: asSeen({ ...opened, ...shown }) };
    const decided = await sendDecision<Lesson>("PATCH", path, body, () => path).catch((error) => {
      if (!hasStatus(error, 409)) throw error;
      everClashed.current.push(...edited);
      setClashes(edited);
      return rereadOnConflict(error);
    });
    const { version, pendingVersion } = decided.answer;
    if (version === seen.version && pendingVersion === seen.pendingVersion)
      return toast("Nothing was changed");
    await onSaved(describeEdit(seen, decided.answer), decided);
  };
  const overwritten = clashes.filter((name) => String(opened[name]) !== String(seen[name]));
  return (
    <EditDialog
      title="Edit the lesson"
      about={`This writes a new version. ${opened.status === "proposed" ? "It stays a proposal until it is accepted." : "The earlier ones are kept."}`}
      verb="Save"
      notice={
        overwritten.length > 0 && (
          <Notice
            tone="warn"
            text="Not saved, because this was changed while you typed. Save again to replace it with yours."
          >
            <Changes before={opened} after={seen} fields={overwritten} />
          </Notice>
        )
      }
      submit={submit}
      close={close}
    >
      <AdviceFields advice={opened} errors={errors} />
      <Field label="What changed, and why" name="changes" />
    </EditDialog>
  );
}

export function NewLessonDialog({
  error,
  project,
  close,
}: {
  error?: string;
  project?: string;
  close(): void;
}) {
  const source = useSource();
  const submit = async ({ "error 0": error = "", ...typed }: Record<string, string>) => {
    const given = Object.fromEntries(
      Object.entries({ ...typed, error }).filter(([, text]) => text.trim() !== ""),
    );
    const draft = {
      ...given,
      exceptions: fromTyped("exceptions", given.exceptions),
      project: project ?? null,
      ...(given.error && { kind: "fix" }),
    };
    const { answer, undo } = await sendDecision<{ ids: [string]; added: number }>(
      "POST",
      "lessons",
      { lessons: [draft], source },
      ({ ids }) => lessonPath(ids[0]),
    );
    const href = toLesson(answer.ids[0]);
    const leave = () => location.pathname.endsWith(answer.ids[0]) && navigateTo(toView("lessons"));
    if (answer.added === 0) toast("The bank has this lesson already");
    else toastDecision("Lesson added", { answer, undo: () => undo().then(leave) });
    navigateTo(href);
  };
  return (
    <EditDialog
      title={error ? "Write a fix" : "New lesson"}
      about={`It will hold in ${project ? projectName(project) : "every project"}.`}
      verb="Add"
      submit={submit}
      close={close}
    >
      <AdviceFields advice={{}} errors={[error ?? ""]} />
    </EditDialog>
  );
}

export function RetireDialog({ lesson, close }: Props) {
  const { seen, rereadOnConflict } = useOpenedLesson(lesson);
  const submit = ({ reason }: Record<string, string>) =>
    applyDecision(seen, "retire", "Retired", { reason: reason || undefined }).catch(rereadOnConflict);
  return (
    <EditDialog
      title="Retire the lesson"
      about="Agents will no longer be shown it. You can restore it at any time."
      verb="Retire"
      submit={submit}
      close={close}
    >
      <Field label="Reason" name="reason" maxLength={1000} autoFocus />
    </EditDialog>
  );
}

export function MergeDialog({ lesson, close }: Props) {
  const { seen, rereadOnConflict } = useOpenedLesson(lesson);
  const [text, setText] = useState("");
  const [into, setInto] = useState<string>();
  const found = useApiKeepingPrevious<FoundLessons>("search/lessons", {
    text,
    status: "active",
    project: seen.project ?? undefined,
    limit: 20,
  });
  const others = found.data?.items.filter(({ id }) => id !== seen.id) ?? [];
  const kept = others.find(({ id }) => id === into);
  const isNarrower = kept !== undefined && kept.project !== null && kept.project !== seen.project;
  const submit = () =>
    applyDecision(seen, "merge", "Merged", { into, seenInto: kept && asSeen(kept) }).catch(rereadOnConflict);
  return (
    <EditDialog
      title="Merge into another lesson"
      about="The other lesson gains this one’s evidence and answers its errors. This one is no longer recalled."
      verb="Merge"
      disabled={!kept || isNarrower}
      notice={
        isNarrower && (
          <Notice
            tone="warn"
            text={`That lesson holds only in ${projectName(kept.project)}, so every other project would lose this one. Open it, and merge it into this one instead.`}
          />
        )
      }
      submit={submit}
      close={close}
    >
      <SearchBox label="Find the lesson to keep" value={text} onChange={setText} autoFocus />
      <Loaded query={found}>
        {() => (
          <ListBox
            className="options boxed"
            aria-label="The lesson to keep"
            selectionMode="single"
            selectedKeys={into ? [into] : []}
            onSelectionChange={(keys) =>
              setInto(keys === "all" ? undefined : ([...keys][0] as string | undefined))
            }
            renderEmptyState={() => <p className="option muted">No other active lesson matches.</p>}
          >
            {others.map(({ id, kind, title, project }) => (
              <ListBoxItem key={id} id={id} textValue={title} className="option">
                <KindIcon kind={kind} />
                <span className="clip grow">
                  <Prose text={title} />
                </span>
                <small>{projectName(project)}</small>
              </ListBoxItem>
            ))}
          </ListBox>
        )}
      </Loaded>
    </EditDialog>
  );
}
