import { ChartCandlestick } from "lucide-react";
import { useState } from "react";
import { Link } from "react-aria-components";
import { useApi, useFeatures, useTradingProject } from "../../api/queries.ts";
import type { EpisodeSummary, History, TradingAccount } from "../../api/types.ts";
import { capitalise, isoDay, number, percent, pluralise, signedPercent } from "../../format.ts";
import { Badge } from "../../parts/badges.tsx";
import { Button, Choice } from "../../parts/controls.tsx";
import { Bar, Card, Page, Table } from "../../parts/page.tsx";
import { Empty, Loaded } from "../../parts/states.tsx";
import { Code } from "../../parts/text.tsx";
import { setParams, toRun, useChoice } from "../../routing.ts";
import { Equity } from "./equity.tsx";

type TradingData = Pick<History, "episodes" | "rankings"> & { accounts: TradingAccount[] };

const SHOWN_AT_FIRST = 12;
const TONES = { good: "good", neutral: "plain", bad: "bad" } as const;

/** The regime, or the strategy, that an episode spent most steps in. */
function commonest(spells: EpisodeSummary["spells"], field: "regime" | "strategy"): string {
  const steps = new Map<string, number>();
  for (const spell of spells) steps.set(spell[field], (steps.get(spell[field]) ?? 0) + spell.steps);
  return [...steps].sort((a, b) => b[1] - a[1])[0]?.[0] ?? "";
}

function Weights({ rankings }: Pick<History, "rankings">) {
  return (
    <Card
      title="Strategy weights"
      about="Roughly the chance that each is the best in a regime, by its trials there"
    >
      <div className="regimes">
        {Object.entries(rankings).map(([regime, ranks]) => (
          <div className="ranks" key={regime}>
            <h3>{capitalise(regime)}</h3>
            {ranks.length === 0 && <small>Too few trials to rank.</small>}
            {(ranks[0]?.profit ?? 0) < 0 && <small>Each lost money.</small>}
            <ul>
              {ranks.map(({ strategy, weight, episodes }) => (
                <li className="inline" key={strategy}>
                  <span className="clip grow">{strategy}</span>
                  <small>{pluralise(episodes, "episode")}</small>
                  <Bar share={weight} />
                  <span className="figure">{percent(weight)}</span>
                </li>
              ))}
            </ul>
          </div>
        ))}
      </div>
    </Card>
  );
}

function Episodes({ episodes }: Pick<History, "episodes">) {
  const [all, setAll] = useState(false);
  const more = episodes.length > SHOWN_AT_FIRST && (
    <Button tone="quiet" onPress={() => setAll(!all)}>
      {all ? "Show fewer" : `Show all ${episodes.length}`}
    </Button>
  );
  const shown = episodes.toReversed().slice(0, all ? undefined : SHOWN_AT_FIRST);
  return (
    <Card title="Episodes" about="The newest first. Doing nothing scores about 0.5" aside={more}>
      <Table
        label="Episodes"
        heads={["From", "Agent", "Main regime", "Main strategy", "Trades", "Return", "Score", "Verdict"]}
      >
        {shown.map(
          ({ id, times, agent, spells, trades, metrics, corrected, judgement: { score, verdict } }) => (
            <tr key={id}>
              <td>
                <Link className="link" href={toRun(id)}>
                  {isoDay(times[0] ?? 0)}
                </Link>
              </td>
              <td className="muted">{agent}</td>
              <td className="muted">{capitalise(commonest(spells, "regime"))}</td>
              <td>{commonest(spells, "strategy")}</td>
              <td className="muted">{number(trades)}</td>
              <td>{signedPercent(metrics.totalReturn)}</td>
              <td className="muted">{number(score, 2)}</td>
              <td>
                <Badge tone={TONES[verdict]}>
                  {capitalise(verdict)}
                  {corrected && ", as stated"}
                </Badge>
              </td>
            </tr>
          ),
        )}
      </Table>
    </Card>
  );
}

function NoEpisodes() {
  return (
    <Empty icon={ChartCandlestick} title="No episodes">
      <p>They appear here once an agent has traded on paper with this bank.</p>
      <Code text="reasoningbank trade --help" />
    </Empty>
  );
}

function Account({ accounts, episodes, rankings }: TradingData) {
  const names = accounts.map(({ symbol }) => symbol).sort();
  const chosen = useChoice("account", names) ?? names[0];
  const account = accounts.find(({ symbol }) => symbol === chosen);
  if (account === undefined) return <NoEpisodes />;
  const own = episodes.filter(({ id }) => account.episodes.includes(id));
  return (
    <div className="cards">
      {accounts.length > 1 && (
        <Choice
          label="Market"
          value={chosen}
          options={names.map((name) => [name, name])}
          onChange={(account) => setParams({ account })}
        />
      )}
      {account.symbol === "GENERATED" && (
        <p className="notice" data-tone="warn">
          These prices are generated. Real markets are far harder.
        </p>
      )}
      <Equity account={account} episodes={own} />
      <Weights rankings={rankings} />
      <Episodes episodes={own} />
    </div>
  );
}

function Project({ project }: { project: string }) {
  return (
    <Loaded query={useApi<TradingData>("trading", { project })}>{(data) => <Account {...data} />}</Loaded>
  );
}

export function Trading() {
  const features = useFeatures();
  const project = useTradingProject();
  return (
    <Page title="Trading">
      <Loaded query={features}>{() => (project ? <Project project={project} /> : <NoEpisodes />)}</Loaded>
    </Page>
  );
}
