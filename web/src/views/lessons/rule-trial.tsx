// What a rule would have done in the recorded conversations.
import { useQuery } from "@tanstack/react-query";
import { Link } from "react-aria-components";
import { lessonPath } from "../../api/client.ts";
import { apiQuery } from "../../api/queries.ts";
import type { Firing, Lesson } from "../../api/types.ts";
import { RelativeTime, TaskLine } from "../../parts/text.tsx";
import { toRunAt } from "../../routing.ts";

/** Reads hundreds of runs, so it is asked once for each visit and wording of the rule, and not at each event. */
export function useTrial<T>({ id, triggers, derivedTriggers, check, project }: Lesson, part: string) {
  const query = apiQuery<T>(lessonPath(id, part));
  const queryKey = [
    ...query.queryKey,
    { triggers, derivedTriggers, check, project },
  ] as typeof query.queryKey;
  return useQuery({ ...query, queryKey, staleTime: "static", gcTime: 0 });
}

/** A call, a request or the end of a run, as a link to it. */
export function MomentRow({ moment: { run, at, step, call, request } }: { moment: Firing }) {
  const address =
    step === undefined ? { step: request === undefined ? "end" : undefined } : { step: step + 1 };
  return (
    <Link className="row" href={toRunAt(run, address)}>
      <span className={call ? "clip grow mono" : "clip grow"}>
        {call ?? (request === undefined ? "When the agent stopped" : <TaskLine task={request} />)}
      </span>
      <small className="date">
        <RelativeTime at={at} />
      </small>
    </Link>
  );
}
