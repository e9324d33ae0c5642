import { CircleDashed } from "lucide-react";
import { Link } from "react-aria-components";
import type { Explanation } from "../../api/types.ts";
import { percent } from "../../format.ts";
import { Empty } from "../../parts/states.tsx";
import { toLesson } from "../../routing.ts";

type Candidate = Explanation["candidates"][number];

const ROLES = { shown: "Shown", dissent: "Dissent", active: "Fits, not shown" };

export function roleOf({ id, dropped, place }: Candidate, dissent?: string): keyof typeof ROLES | "inactive" {
  if (id === dissent) return "dissent";
  if (!dropped) return "shown";
  return place ? "active" : "inactive";
}

/** In hundredths of the map's width. */
const RIM = 43;
/** Lessons that agree fully would otherwise hide one another at the centre. */
const ROOM_FOR_EACH = 2;
/** Half of the sector of a lesson outside the leading cluster, in turns, so that those who agree stand together. */
const OUTSIDER_TURNS = 0.055;

/** The distance from the centre is disagreement with the leading cluster. Each other cluster has its own direction. */
function layOut(candidates: Candidate[]) {
  const active = candidates.flatMap((candidate, at) =>
    candidate.place ? [{ candidate, number: at + 1, ...candidate.place }] : [],
  );
  const clusters = Math.max(...active.map(({ cluster }) => cluster));
  return active.map((lesson) => {
    const members = active.filter(({ cluster }) => cluster === lesson.cluster);
    const position = members.indexOf(lesson);
    const leads = lesson.cluster === 0;
    const turns = leads
      ? position / members.length + 0.4
      : (lesson.cluster - 1) / clusters -
        0.1 +
        (position - (members.length - 1) / 2) * Math.min(OUTSIDER_TURNS, 1 / active.length);
    const minDistance = leads && members.length > 1 ? 4 + ROOM_FOR_EACH * members.length : 0;
    const distance = Math.max(minDistance, RIM * (1 - lesson.nearness));
    return {
      ...lesson,
      x: 50 + distance * Math.cos(2 * Math.PI * turns),
      y: 50 + distance * Math.sin(2 * Math.PI * turns),
    };
  });
}

export function ConsensusMap({ candidates, dissent }: { candidates: Candidate[]; dissent?: string }) {
  const placed = layOut(candidates);
  if (placed.length === 0)
    return <Empty icon={CircleDashed} title="No lessons were weighed against each other" />;
  return (
    <div className="card-body">
      <div className="map">
        <svg viewBox="0 0 100 100" aria-hidden>
          {[1, 2 / 3, 1 / 3].map((share) => (
            <circle key={share} cx={50} cy={50} r={RIM * share} />
          ))}
          {placed.map(({ number, x, y }) => (
            <line key={number} x1={50} y1={50} x2={x} y2={y} />
          ))}
        </svg>
        <ul aria-label="Lessons that fit">
          {placed.map(({ candidate, number, vote, nearness, x, y }) => {
            const size = 24 + 20 * Math.sqrt(vote);
            const description = `${number}. ${candidate.title}: ${percent(vote)} of the say, ${percent(nearness)} like the consensus`;
            return (
              <li key={candidate.id} title={description} style={{ left: `${x}%`, top: `${y}%` }}>
                <Link
                  className="token"
                  href={toLesson(candidate.id)}
                  data-role={roleOf(candidate, dissent)}
                  aria-label={description}
                  style={{ width: size, height: size }}
                >
                  {number}
                </Link>
              </li>
            );
          })}
        </ul>
      </div>
      <ul className="legend centred">
        {Object.entries(ROLES).map(([role, label]) => (
          <li key={role}>
            <i className="token" data-role={role} />
            {label}
          </li>
        ))}
      </ul>
    </div>
  );
}
