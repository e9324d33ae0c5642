import { lessonPath } from "../../api/client.ts";
import { useApi } from "../../api/queries.ts";
import type { LessonRuns } from "../../api/types.ts";
import { Badge } from "../../parts/badges.tsx";
import { ShortList } from "../../parts/short-list.tsx";
import { Loaded } from "../../parts/states.tsx";
import { MOMENTS } from "../runs/step.tsx";
import { RunRow } from "./lesson-parts.tsx";

export function Exposures({ id }: { id: string }) {
  return (
    <Loaded query={useApi<LessonRuns>(lessonPath(id, "/runs"))}>
      {({ exposures, runs }) =>
        exposures.length === 0 ? (
          <p className="muted">No run has been shown it yet.</p>
        ) : (
          <ShortList label="Exposures" items={exposures}>
            {({ run: id, withheld, moment, followed, recurred }) => {
              const run = runs.find((each) => each.id === id);
              return (
                run && (
                  <RunRow run={run}>
                    {recurred && <Badge tone="bad">Error recurred</Badge>}
                    {followed && !withheld && <Badge tone="good">Followed</Badge>}
                    <Badge tone={withheld ? "plain" : "accent"}>
                      {withheld ? "Withheld" : MOMENTS[moment]}
                    </Badge>
                  </RunRow>
                )
              );
            }}
          </ShortList>
        )
      }
    </Loaded>
  );
}
