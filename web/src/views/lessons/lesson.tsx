import { Archive, ArchiveRestore, Check, Merge, Pencil, Pin, PinOff, X } from "lucide-react";
import { useState } from "react";
import { lessonPath } from "../../api/client.ts";
import type { LessonAction } from "../../api/edits.ts";
import { refresh, useApi, useHasScope } from "../../api/queries.ts";
import type { Lesson, Lift, RuleRepeats } from "../../api/types.ts";
import { capitalise, number, percent, pluralise, projectName, sentence } from "../../format.ts";
import { KindIcon, StageMeter, StatusBadge } from "../../parts/badges.tsx";
import { Button } from "../../parts/controls.tsx";
import { EffectList, hasTrials } from "../../parts/lift.tsx";
import { Facts, Page } from "../../parts/page.tsx";
import { Loaded, shownData } from "../../parts/states.tsx";
import { Prose, RelativeTime } from "../../parts/text.tsx";
import { toastError } from "../../parts/toast.tsx";
import { applyDecision, EditLessonDialog, MergeDialog, RetireDialog } from "./dialogs.tsx";
import { Exposures } from "./exposures.tsx";
import {
  AdviceParts,
  AUTHORS,
  EvidenceList,
  formatSupport,
  LessonLink,
  lastActive,
  Part,
} from "./lesson-parts.tsx";
import { RuleParts } from "./rule.tsx";
import { useVersions, Versions } from "./versions.tsx";

const DIALOGS = { edit: EditLessonDialog, merge: MergeDialog, retire: RetireDialog };

const decideNow = (...decision: Parameters<typeof applyDecision>) =>
  applyDecision(...decision)
    .catch(toastError)
    .then(refresh);

function Actions({ lesson }: { lesson: Lesson }) {
  const [open, setOpen] = useState<keyof typeof DIALOGS>();
  const [mayWrite, isAdmin] = [useHasScope("write"), useHasScope("admin")];
  if (!mayWrite) return null;
  const { status, pinned, pendingVersion } = lesson;
  const press = (action: LessonAction, message: string) => () => decideNow(lesson, action, message);
  const waits = status === "proposed" || (status === "active" && pendingVersion !== undefined);
  const Dialog = open && DIALOGS[open];
  return (
    <>
      {waits && isAdmin && (
        <Button tone="primary" icon={Check} onPress={press("accept", "Accepted")}>
          Accept
        </Button>
      )}
      {waits && (isAdmin || !pendingVersion) && (
        <Button icon={X} onPress={press("reject", "Rejected")}>
          Reject
        </Button>
      )}
      <Button icon={Pencil} onPress={() => setOpen("edit")}>
        Edit
      </Button>
      {status === "active" && (
        <>
          {isAdmin && (
            <Button
              icon={pinned ? PinOff : Pin}
              onPress={pinned ? press("unpin", "Unpinned") : press("pin", "Pinned")}
            >
              {pinned ? "Unpin" : "Pin"}
            </Button>
          )}
          <Button icon={Merge} onPress={() => setOpen("merge")}>
            Merge
          </Button>
          <Button icon={Archive} onPress={() => setOpen("retire")}>
            Retire
          </Button>
        </>
      )}
      {status !== "active" && status !== "proposed" && (
        <Button icon={ArchiveRestore} onPress={press("restore", "Restored")}>
          Restore
        </Button>
      )}
      {Dialog && <Dialog lesson={lesson} close={() => setOpen(undefined)} />}
    </>
  );
}

/** Why a lesson is not simply in use. */
function StatusNotice({
  lesson: { status, statusReason, supersededBy, pendingVersion, flags },
}: {
  lesson: Lesson;
}) {
  const notes = [
    status === "proposed" && "Agents are not shown this until it is accepted.",
    status !== "active" && status !== "proposed" && `${capitalise(status)}, and no longer recalled.`,
    statusReason && sentence(statusReason),
    pendingVersion && `Version ${pendingVersion} waits to be accepted.`,
    status === "active" && flags?.includes("contradicted") && "Other evidence or advice speaks against it.",
    status === "active" &&
      flags?.includes("outdated") &&
      "It is held back: its script, path or task is gone.",
    status === "active" && flags?.includes("faded") && "It has not been seen or used for half a year.",
  ].filter(Boolean);
  if (notes.length === 0) return null;
  return (
    <p className="notice" data-tone={status === "active" || status === "proposed" ? "warn" : "plain"}>
      <Prose text={notes.join(" ")} />
      {supersededBy && (
        <>
          {" "}
          In its place: <LessonLink id={supersededBy} />
        </>
      )}
    </p>
  );
}

const formatRate = ({ repeated, conversations }: RuleRepeats["before"]) =>
  conversations > 0 ? `${number(repeated)} of ${number(conversations)}` : "None yet";

function RepeatRates({ before, after }: RuleRepeats) {
  return (
    <>
      <Facts
        of={
          after
            ? { Before: formatRate(before), "Since told": formatRate(after) }
            : { "So far": formatRate(before) }
        }
      />
      <small>
        {after
          ? "Before and since an agent was first told it. This is no controlled trial: no rule is withheld."
          : "No agent is on record as told it, so there is nothing to compare yet."}
      </small>
    </>
  );
}

function Properties({ lesson }: { lesson: Lesson }) {
  const { support, usage } = lesson;
  const isRule = lesson.kind === "rule";
  const lift = useApi<Lift>("lift", { lesson: lesson.id });
  return (
    <aside aria-label="About the lesson">
      <Facts
        of={{
          Status: (
            <span className="inline">
              <StatusBadge status={lesson.status} />
              {lesson.pinned && "Pinned"}
            </span>
          ),
          Kind: (
            <span className="inline">
              <span aria-hidden>
                <KindIcon kind={lesson.kind} />
              </span>
              {capitalise(lesson.kind)}
            </span>
          ),
          Stage: !isRule && <StageMeter stage={lesson.stage} />,
          Project: <span title={lesson.project ?? undefined}>{projectName(lesson.project)}</span>,
          Author: AUTHORS[lesson.source],
          Confidence: percent(lesson.confidence),
          "Held in":
            !isRule &&
            `${formatSupport(lesson)}${support.against > 0 ? `, ${lesson.source === "git" ? "but not" : "failed"} in ${number(support.against)}` : ""}`,
          "Shown to": pluralise(usage.uses, "run"),
          Followed: usage.applied > 0 && `${number(usage.followed)} of ${pluralise(usage.applied, "time")}`,
          Votes: usage.helpful + usage.unhelpful > 0 && `${usage.helpful} helpful, ${usage.unhelpful} not`,
          ...(isRule && support.lastSeenAt
            ? { "Last said": <RelativeTime at={support.lastSeenAt} /> }
            : { "Last seen": <RelativeTime at={lastActive(lesson)} /> }),
          Tags: lesson.tags?.join(", "),
          Key: <span className="mono">{lesson.key}</span>,
        }}
      />
      <Part title={lift.data?.rules[0] ? "Conversations that repeated it" : "Lift"}>
        <Loaded query={lift}>
          {({ lessons: [effects], rules: [repeats] }) =>
            repeats ? (
              <RepeatRates {...repeats} />
            ) : effects?.neverWithheld ? (
              <p className="muted">It is never withheld, so its effect is not measured.</p>
            ) : effects && hasTrials(effects) ? (
              <EffectList effects={effects} />
            ) : (
              <p className="muted">Not enough runs yet: it has had no trial.</p>
            )
          }
        </Loaded>
      </Part>
    </aside>
  );
}

function Body({ lesson }: { lesson: Lesson }) {
  const versions = useVersions(lesson.id);
  const use = (version: number) => decideNow(lesson, "rollback", `Version ${version} is in use`, { version });
  const isAdmin = useHasScope("admin");
  // A long rule's title is only its start, which is not worth reading twice.
  const isCut = lesson.title.endsWith("…") && lesson.content.startsWith(lesson.title.slice(0, -1));
  const title = lesson.kind === "rule" && isCut ? lesson.content : lesson.title;
  return (
    <div className="lesson">
      <article>
        <h2>
          <Prose text={title} />
        </h2>
        <StatusNotice lesson={lesson} />
        <AdviceParts advice={{ ...lesson, title }} />
        {lesson.kind === "rule" && <RuleParts rule={lesson} />}
        {lesson.contradicts?.length ? (
          <Part title="Opposed to">
            {lesson.contradicts.map((id) => (
              <LessonLink key={id} id={id} />
            ))}
          </Part>
        ) : null}
        {lesson.kind !== "rule" && (
          <Part title="Evidence">
            <EvidenceList lesson={lesson} />
          </Part>
        )}
        <Part title="Exposures">
          <Exposures id={lesson.id} />
        </Part>
        <Part title="Versions">
          <Loaded query={versions}>
            {({ items }) => <Versions versions={items} use={isAdmin ? use : undefined} />}
          </Loaded>
        </Part>
      </article>
      <Properties lesson={lesson} />
    </div>
  );
}

export function LessonView({ id }: { id: string }) {
  const lesson = useApi<Lesson>(lessonPath(id));
  const shown = shownData(lesson);
  return (
    <Page
      title={lesson.data ? `${capitalise(lesson.data.kind)} ${lesson.data.id.slice(0, 8)}` : "Lesson"}
      under="lessons"
      actions={shown && <Actions lesson={shown} />}
    >
      <Loaded query={lesson}>{(data) => <Body lesson={data} />}</Loaded>
    </Page>
  );
}
