import { useQuery } from "@tanstack/react-query";
import { Check, Lock, Network, Vote, X } from "lucide-react";
import { Link } from "react-aria-components";
import { apiQuery, useApi, useHasScope } from "../api/queries.ts";
import type { LessonConsensus, PeerStatus } from "../api/types.ts";
import { capitalise, duration, number, percent, pluralise } from "../format.ts";
import { Badge } from "../parts/badges.tsx";
import { Bar, Card, Page, Table } from "../parts/page.tsx";
import { Empty, Loaded } from "../parts/states.tsx";
import { Code, Prose, RelativeTime } from "../parts/text.tsx";
import { toLesson, useProject } from "../routing.ts";

type Peer = PeerStatus & { given: string };

/** A peer's progress is not stored as a fact, so the event stream says nothing of it. */
const POLL_MS = 5000;
const BALLOTS_SHOWN = 6;
const MAX_VOTED_LESSONS = 100;

function State({ peer: { problem, lastSeenAt, lag } }: { peer: Peer }) {
  if (problem) return <Badge tone="bad">Failing</Badge>;
  if (!lastSeenAt) return <Badge>Never reached</Badge>;
  return lag.facts + lag.lessons > 0 ? (
    <Badge tone="warn">Behind</Badge>
  ) : (
    <Badge tone="good">Up to date</Badge>
  );
}

function formatLag({ facts, lessons, ms }: Peer["lag"]): string {
  const pending = [facts > 0 && pluralise(facts, "fact"), lessons > 0 && pluralise(lessons, "lesson")]
    .filter(Boolean)
    .join(", ");
  return pending ? pending + (ms > 0 ? ` · ${duration(ms)}` : "") : "None";
}

function Peers({ peers }: { peers: Peer[] }) {
  if (peers.length === 0) {
    return (
      <Empty icon={Network} title="This bank has no peers">
        <p>Pair it with another, and each learns what the other does.</p>
        <Code text="reasoningbank sync --help" />
      </Empty>
    );
  }
  return (
    <Table label="Peers" heads={["Peer", "State", "Lag", "Is given", "Last contact"]}>
      {peers.map((peer) => (
        <tr key={peer.name}>
          <td className="main">
            <strong className="clip">{peer.name}</strong>
            <small>
              {[peer.address, peer.transport?.toUpperCase(), peer.problem].filter(Boolean).join(" · ")}
            </small>
          </td>
          <td>
            <State peer={peer} />
          </td>
          <td>{formatLag(peer.lag)}</td>
          <td className="muted">{capitalise(peer.given)}</td>
          <td className="muted">
            <RelativeTime at={peer.lastSeenAt} />
          </td>
        </tr>
      ))}
    </Table>
  );
}

function Votes({ votes }: { votes: LessonConsensus[] }) {
  if (votes.length === 0) {
    return (
      <Empty icon={Vote} title="No votes yet">
        <p>An agent votes with its successful runs, for the lessons that held in them.</p>
      </Empty>
    );
  }
  return (
    <Table label="Votes" heads={["Lesson", "Result", "Agreement", "Quality"]}>
      {votes.map(({ lesson, agreed, agreement, quality, ballots }) => (
        <tr key={lesson.id}>
          <td className="main">
            <Link className="clip" href={toLesson(lesson.id)}>
              <Prose text={lesson.title} />
            </Link>
            <div className="inline wraps ballots">
              {ballots.slice(0, BALLOTS_SHOWN).map(({ agent, supports }) => (
                <Badge key={agent} tone={supports ? "plain" : "bad"} icon={supports ? Check : X}>
                  {agent}
                  <span className="unseen">{supports ? " for" : " against"}</span>
                </Badge>
              ))}
              {ballots.length > BALLOTS_SHOWN && <small>and {ballots.length - BALLOTS_SHOWN} more</small>}
            </div>
          </td>
          <td>
            <Badge tone={agreed ? "good" : "plain"}>
              {agreed ? "Agreed" : ballots.length < 2 ? "One voter" : "Not agreed"}
            </Badge>
          </td>
          <td>
            <span className="inline">
              <Bar share={agreement} />
              {percent(agreement)}
            </span>
          </td>
          <td className="muted">{number(quality, 2)}</td>
        </tr>
      ))}
    </Table>
  );
}

export function Swarm() {
  const isAdmin = useHasScope("admin");
  const peers = useQuery({
    ...apiQuery<{ items: Peer[] }>("swarm/peers"),
    refetchInterval: POLL_MS,
    enabled: isAdmin,
  });
  const votes = useApi<{ items: LessonConsensus[] }>("swarm/consensus", {
    project: useProject(),
    all: "true",
    among: MAX_VOTED_LESSONS,
    limit: MAX_VOTED_LESSONS,
  });
  return (
    <Page title="Swarm">
      <div className="cards">
        <Card title="Peers" about="Lag is what a peer may be given, and has not confirmed">
          {isAdmin ? (
            <Loaded query={peers}>{({ items }) => <Peers peers={items} />}</Loaded>
          ) : (
            <Empty icon={Lock} title="Only an admin sees the peers" />
          )}
        </Card>
        <Card
          title="Votes"
          about={`On the ${MAX_VOTED_LESSONS} best supported lessons. One is the swarm’s once enough agents back it with good runs`}
        >
          <Loaded query={votes}>{({ items }) => <Votes votes={items} />}</Loaded>
        </Card>
      </div>
    </Page>
  );
}
