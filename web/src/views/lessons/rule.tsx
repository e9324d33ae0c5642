import { lessonPath } from "../../api/client.ts";
import { useApi } from "../../api/queries.ts";
import type { Lesson, RuleSources } from "../../api/types.ts";
import { Loaded } from "../../parts/states.tsx";
import { Passage, Prose } from "../../parts/text.tsx";
import { EvidenceList, formatTimesSaid, LessonLink, Part } from "./lesson-parts.tsx";
import { type CheckState, RuleCheck } from "./rule-check.tsx";
import { InstructionFiles } from "./rule-files.tsx";
import { RuleTriggers } from "./rule-triggers.tsx";

type Outline = Pick<RuleSources, "instruction" | "triggers" | "supersedes"> & { check?: CheckState };

/** What only a rule's page has: when it was said, when it is told, its check, and the instruction files. */
export function RuleParts({ rule }: { rule: Lesson }) {
  const outline = useApi<Outline>(lessonPath(rule.id, "/outline"));
  return (
    <Loaded query={outline}>
      {({ instruction, triggers, check, supersedes }) => (
        <>
          {instruction && !instruction.toLowerCase().includes(rule.content.toLowerCase()) && (
            <Part title="As an instruction">
              <Passage text={instruction} />
            </Part>
          )}
          {rule.evidence.length > 0 && (
            <Part title={rule.support.tasks > 0 ? formatTimesSaid(rule) : "Evidence"}>
              <EvidenceList lesson={rule} />
            </Part>
          )}
          <Part title="Triggers">
            <RuleTriggers rule={rule} triggers={triggers} />
          </Part>
          <Part title="Check">
            {check ? (
              <RuleCheck rule={rule} check={check} />
            ) : (
              <p className="muted">
                <Prose
                  text={`It has none, so agents are only told it. To give it one, say what breaks it: \`reasoningbank lessons edit ${rule.id.slice(0, 8)} --check 'never edit dist/'\``}
                />
              </p>
            )}
          </Part>
          <Part title="Instruction files">
            <InstructionFiles rule={rule} />
          </Part>
          {supersedes.length > 0 && (
            <Part title="It supersedes">
              {supersedes.map((earlier) => (
                <LessonLink key={earlier.id} id={earlier.id} />
              ))}
            </Part>
          )}
        </>
      )}
    </Loaded>
  );
}
