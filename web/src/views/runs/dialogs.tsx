import { useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { get, hasStatus, request, runPath, send } from "../../api/client.ts";
import { sendDecision } from "../../api/edits.ts";
import { queryClient } from "../../api/queries.ts";
import type { ForgetResult, Timeline } from "../../api/types.ts";
import { pluralise } from "../../format.ts";
import { Field, Segments } from "../../parts/controls.tsx";
import { EditDialog } from "../../parts/dialog.tsx";
import { toast, toastDecision } from "../../parts/toast.tsx";
import { navigateTo, toView } from "../../routing.ts";

interface Props {
  timeline: Timeline;
  close(): void;
}

export function VerdictDialog({ timeline, close }: Props) {
  const [{ run, verdict, corrected }] = useState(timeline);
  const [seen, setSeen] = useState(verdict);
  // A correction is opened as it stands. Any other verdict is opened in order to be reversed.
  const [result, setResult] = useState((verdict.result === "success") === corrected ? "success" : "failure");
  const submit = async ({ reason }: Record<string, string>) => {
    const score = verdict.judge === "stated" && result === verdict.result ? verdict.score : undefined;
    const body = { success: result === "success", score, reason: reason || undefined, seen };
    const decided = await sendDecision("PUT", runPath(run.id, "/outcome"), body, () => runPath(run.id)).catch(
      async (error) => {
        // The error quotes the other verdict, so saving again replaces one that was read.
        if (hasStatus(error, 409)) setSeen((await get<Timeline>(runPath(run.id, "/timeline"))).verdict);
        throw error;
      },
    );
    toastDecision(`Verdict corrected: it ${result === "success" ? "succeeded" : "failed"}`, decided);
  };
  return (
    <EditDialog
      title="Correct the verdict"
      about="Your word beats any judge’s, and corrects the record of the lessons that the run was shown."
      verb="Save"
      submit={submit}
      close={close}
    >
      <Segments
        label="Outcome"
        value={result}
        onChange={setResult}
        options={[
          ["success", "Succeeded"],
          ["failure", "Failed"],
        ]}
      />
      <Field
        label="Reason"
        name="reason"
        defaultValue={corrected ? verdict.reasons.join(" ") : undefined}
        autoFocus
      />
    </EditDialog>
  );
}

function ForgetPlan({ forgotten, lessons }: ForgetResult) {
  return (
    <div>
      {forgotten.length > 1 && <p>Forks of the conversation repeat it, so {forgotten.length} runs go.</p>}
      <p>{lessons.length === 0 ? "No lesson goes with it." : "These lessons go with it:"}</p>
      <ul>
        {lessons.map(({ id, title, personal, stays }) => (
          <li key={id}>
            {title}{" "}
            {personal && <strong>({stays ? "only a person’s version" : `${personal} by a person`})</strong>}
          </li>
        ))}
      </ul>
    </div>
  );
}

export function ForgetDialog({ timeline: { run }, close }: Props) {
  const plan = useQuery({
    queryKey: ["forget", run.id],
    queryFn: async (): Promise<ForgetResult> =>
      (await request(runPath(run.id), { dryRun: "true" }, { method: "DELETE" })).json(),
    gcTime: 0,
  });
  const submit = async () => {
    const { retracted } = await send<{ retracted: string[] }>("DELETE", runPath(run.id));
    navigateTo(toView("runs"));
    // Whatever the page has read may quote the run.
    void queryClient.resetQueries({
      predicate: ({ queryKey }) => queryKey[0] !== "access" && queryKey[0] !== "forget",
    });
    toast(
      retracted.length > 0 ? `Run forgotten, with ${pluralise(retracted.length, "lesson")}` : "Run forgotten",
    );
  };
  return (
    <EditDialog
      title="Forget this run?"
      about="It is erased for good, with any lesson that only it supports, and is never learned again. This cannot be undone."
      verb="Forget"
      dangerous
      disabled={!plan.data}
      submit={submit}
      close={close}
    >
      {plan.data ? (
        <ForgetPlan {...plan.data} />
      ) : (
        <p className="muted" role="status">
          {plan.error?.message ?? "Finding the lessons that would go…"}
        </p>
      )}
    </EditDialog>
  );
}
