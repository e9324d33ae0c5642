import { VolumeX } from "lucide-react";
import { Fragment } from "react";
import { Link } from "react-aria-components";
import type { Explanation, Guidance } from "../../api/types.ts";
import { capitalise, number, percent, pluralise, projectName, sentence } from "../../format.ts";
import { Badge } from "../../parts/badges.tsx";
import { Button } from "../../parts/controls.tsx";
import { Bar, Card, Facts, Table } from "../../parts/page.tsx";
import { Empty } from "../../parts/states.tsx";
import { Code, Prose } from "../../parts/text.tsx";
import { setParams, toLesson } from "../../routing.ts";
import { ConsensusMap, roleOf } from "./map.tsx";

const PATHS: Record<Guidance["path"], string> = {
  none: "Silence",
  direct: "One lesson",
  consensus: "Consensus",
};
const PARTS = ["meaning", "record", "recency", "domain", "avoidance"] as const;

function Share({ value }: { value: number }) {
  return (
    <span className="inline">
      <Bar share={value} />
      <span className="figure">{number(value, 2)}</span>
    </span>
  );
}

function Gate({ gate, path, told }: { gate: Explanation["gate"]; path: Guidance["path"]; told: number }) {
  // Rules that are due come together, with no consensus.
  const label = path === "direct" && told > 1 ? pluralise(told, "lesson") : PATHS[path];
  return (
    <Card
      title="The gate"
      about={sentence(gate.reasons.join("; "))}
      aside={<Badge tone={path === "none" ? "plain" : "accent"}>{label}</Badge>}
    >
      <Facts
        className="facts card-body signals"
        of={{
          Novelty: <Share value={gate.novelty} />,
          Uncertainty: <Share value={gate.uncertainty} />,
          Stakes: <Share value={gate.stakes} />,
          "Near a failure": <Share value={gate.failureProximity} />,
        }}
      />
    </Card>
  );
}

function Candidates({ candidates, dissent }: Pick<Explanation, "candidates"> & Pick<Guidance, "dissent">) {
  return (
    <Card title="Candidates" about="Every lesson that was weighed, the most salient first">
      <Table label="Candidates" heads={["Lesson", "Salience", ...PARTS.map(capitalise)]}>
        {candidates.map((candidate, at) => (
          <tr key={candidate.id}>
            <td className="main">
              <div className="inline">
                <span className="token" data-role={roleOf(candidate, dissent)}>
                  {at + 1}
                </span>
                <div className="grow">
                  <Link className="clip" href={toLesson(candidate.id)}>
                    <Prose text={candidate.title} />
                  </Link>
                  <small className="clip">
                    {candidate.dropped
                      ? `Not shown: ${candidate.dropped}`
                      : `Shown${candidate.id === dissent ? ", as a dissent" : ""}`}
                  </small>
                </div>
              </div>
            </td>
            <td>
              <Share value={candidate.salience} />
            </td>
            {PARTS.map((part) => (
              <td key={part} className="muted">
                {number(candidate.parts[part], 2)}
              </td>
            ))}
          </tr>
        ))}
      </Table>
    </Card>
  );
}

/** The server adds the text's size to guidance that it explains. */
export type ExplainedGuidance = Guidance & { tokens?: number };

export function Answer({ guidance }: { guidance: ExplainedGuidance }) {
  const { text, lessons, path, confidence, dissent, explanation, tokens = 0 } = guidance;
  const candidates = explanation?.candidates ?? [];
  const about =
    text &&
    `${pluralise(lessons.length, "lesson")} · about ${pluralise(tokens, "token")} · ${percent(confidence)} confidence`;
  return (
    <>
      <p className="unseen" role="status">
        {about || "Nothing would be said."}
      </p>
      {explanation && <Gate gate={explanation.gate} path={path} told={lessons.length} />}
      <div className="answer">
        <Card title="What the agent is told" about={about}>
          {text ? (
            <div className="card-body">
              <Code text={text} />
            </div>
          ) : (
            <Empty icon={VolumeX} title="Nothing">
              {!explanation?.unavailable.length && (
                <p>No lesson fits well enough, and silence beats a wrong hint.</p>
              )}
              {explanation?.unavailable.map(({ id, title, note, project }) => (
                <Fragment key={note}>
                  {id && title && (
                    <Link className="link" href={toLesson(id)}>
                      <Prose text={title} />
                    </Link>
                  )}
                  <p>
                    <Prose text={note} />
                  </p>
                  {project && (
                    <Button onPress={() => setParams({ project })}>Ask in {projectName(project)}</Button>
                  )}
                </Fragment>
              ))}
            </Empty>
          )}
        </Card>
        <Card
          title="Consensus map"
          about="The nearer the centre, the more a lesson agrees. A larger one has more say."
        >
          <ConsensusMap candidates={candidates} dissent={dissent} />
        </Card>
      </div>
      {candidates.length > 0 && <Candidates candidates={candidates} dissent={dissent} />}
    </>
  );
}
