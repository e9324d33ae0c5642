import type { Lesson } from "../../index.ts";
import { chained, curvesOf, heldCurves } from "../comparison.ts";
import { percent } from "../episode/judge.ts";
import type { EpisodeSummary } from "../episode/summary.ts";
import { dateOf } from "../market/market.ts";
import { REGIMES } from "../market/regime.ts";
import { drawdowns, largest, smallest, sum } from "../statistics.ts";
import { bandChart, barChart, escaped, lineChart, type Span, type Tick } from "./charts.ts";
import {
  ARMS,
  type Arm,
  findings,
  GENERATED_NOTE,
  headline,
  performanceTable,
  type Result,
  standingLine,
  swarmLines,
  type Table,
} from "./figures.ts";

const STYLE = `
:root { color-scheme: light dark; --ink: #1c2024; --soft: #5c646e; --line: #d9dde2; --page: #fff }
@media (prefers-color-scheme: dark) { :root { --ink: #eceef0; --soft: #a3abb5; --line: #363b41; --page: #141618 } }
body { font: 16px/1.5 system-ui, sans-serif; color: var(--ink); background: var(--page); max-width: 56rem; margin: 2.5rem auto; padding: 0 1rem }
h1 { margin-bottom: 0 } h2 { font-size: 1.15rem; margin: 2.2rem 0 .3rem } h3 { font-size: 1rem; margin: 0 0 .3rem } p, th, small { color: var(--soft) } p { margin: .4rem 0; overflow-wrap: anywhere }
.found { color: var(--ink); font-weight: 600 } .wide { overflow-x: auto; margin: .8rem 0 } .key span { white-space: nowrap; margin-right: .9rem }
table { width: 100%; border-collapse: collapse; font-variant-numeric: tabular-nums } th { font-weight: 500 }
th, td { padding: .4rem .5rem; border-bottom: 1px solid var(--line); text-align: right; white-space: nowrap } tr > :first-child { text-align: left; white-space: normal }
svg { width: 100%; min-width: 40rem; display: block } text { font-size: 12px; fill: var(--soft) } .grid { stroke: var(--line) }
polyline { fill: none; stroke: currentColor; stroke-width: 1.3; stroke-linejoin: round } polyline.learning { stroke-width: 1.9 } rect { fill: currentColor } .mark { fill: var(--ink); color: var(--ink) }
.ranks { display: grid; grid-template-columns: repeat(auto-fit, minmax(12rem, 1fr)); gap: .75rem } .ranks > div { border: 1px solid var(--line); border-radius: 8px; padding: .7rem .9rem; overflow-wrap: anywhere }
.ranks b { float: right } .ranks i { display: block; height: 6px; min-width: 2px; border-radius: 3px; background: currentColor } .ranks small { display: block; margin-bottom: .5rem }
.learning, .s0 { color: #2f7de1 } .noMemory, .volatile { color: #e08a1e } .buyAndHold, .neutral, .ranging { color: #98a1ab }
.good, .rising { color: #1f9d74 } .bad, .falling { color: #d9534a } .s1 { color: #a463d6 } .s2 { color: #19b3c4 } .s3 { color: #c9a400 } .s4 { color: #e06ba8 } .s5 { color: #8a6d4b }`;

const STRATEGY_STYLES = 6;
const DATE_TICKS = [0, 0.25, 0.5, 0.75, 1];
const SHOWN_LESSONS = 8;
/** A ruined account has no logarithm. */
const LEAST_EQUITY = 1e-6;

const wide = (content: string) => `<div class="wide">${content}</div>`;
const lines = (texts: (string | undefined)[], style = "") =>
  texts.flatMap((text) => (text ? `<p class="${style}">${escaped(text)}</p>` : [])).join("\n");
const key = (items: [style: string, name: string][]) =>
  `<p class="key">${items.map(([style, name]) => `<span><b class="${style}">${style === "mark" ? "•" : "■"}</b> ${escaped(name)}</span>`).join(" ")}</p>`;

function table({ header, rows }: Table): string {
  const row = (tag: string, cells: string[]) =>
    `<tr>${cells.map((cell) => `<${tag}>${escaped(cell)}</${tag}>`).join("")}</tr>`;
  return wide(
    `<table><thead>${row("th", header)}</thead><tbody>${rows.map((cells) => row("td", cells)).join("\n")}</tbody></table>`,
  );
}

function datesOf(episodes: EpisodeSummary[]): Tick[] {
  const times = episodes.flatMap((episode, at) => episode.times.slice(at === 0 ? 0 : 1));
  return DATE_TICKS.map((at) => ({ at, label: dateOf(times[Math.round(at * (times.length - 1))] ?? 0) }));
}

function equityCharts({ episodes, noMemory, rules }: Result, dates: Tick[]): string {
  const curves: [Arm, number[]][] = [
    ["learning", chained(curvesOf(episodes))],
    ["noMemory", chained(curvesOf(noMemory))],
    ["buyAndHold", chained(heldCurves(episodes, rules.cost))],
  ];
  const logs = curves.map(([arm, curve]): [Arm, number[]] => [
    arm,
    curve.map((value) => Math.log(Math.max(LEAST_EQUITY, value))),
  ]);
  const all = logs.flatMap(([, values]) => values);
  const [low, high] = [smallest(all), largest(all)];
  // Levels a quarter of the range apart, with one at the start.
  const step = (high - low) / 4 || 1;
  const levels = [-4, -3, -2, -1, 0, 1, 2, 3, 4]
    .filter((count) => count * step >= low && count * step <= high)
    .map((count) => Number(Math.exp(count * step).toPrecision(step > 0.2 ? 2 : 3)))
    .map((value) => ({
      at: Math.log(value),
      label: `×${value.toLocaleString("en-US", { maximumSignificantDigits: 3, notation: "compact" })}`,
    }));
  const falls = curves.map(([arm, curve]): [Arm, number[]] => [arm, drawdowns(curve).map((value) => -value)]);
  const deepest = Math.max(1, Math.ceil(-10 * smallest(falls.flatMap(([, values]) => values)))) / 10;
  const depths = [0, -deepest / 2, -deepest].map((at) => ({ at, label: `${Math.round(100 * at)}%` }));
  const arms = key(Object.entries(ARMS));
  return `<h2>Equity, on a logarithmic scale</h2>${arms}
${wide(lineChart(logs, { label: "Equity over time", height: 280, levels, dates }))}
<h2>Drawdown</h2>${arms}
${wide(lineChart(falls, { label: "Drawdown over time", height: 170, levels: depths, dates }))}`;
}

function episodeCharts(
  { episodes, noMemory, rules }: Result,
  dates: Tick[],
  styleOf: (strategy: string) => string,
): string {
  const steps = sum(episodes.map(({ times }) => times.length - 1));
  let done = 0;
  const spans = episodes.map((episode, at) => {
    const { times, agent, strategy, regime, metrics, judgement } = episode;
    const from = done / steps;
    done += times.length - 1;
    const title = `${dateOf(times[0] ?? 0)}: ${agent}, ${strategy}, ${regime}. Return ${percent(metrics.totalReturn)}, score ${judgement.score.toFixed(2)}.`;
    return {
      from,
      to: done / steps,
      title,
      episode,
      value: judgement.score,
      mark: noMemory[at]?.judgement.score ?? 0,
    };
  });
  const styled = (style: (episode: EpisodeSummary) => string) =>
    spans.map((span) => ({ ...span, style: style(span.episode) }));
  const levels = [0, rules.judge.bad, rules.judge.good, 1].map((at) => ({ at, label: String(at) }));
  const bands: [string, Span[]][] = [
    ["Regime", styled(({ regime }) => escaped(regime))],
    ["Strategy", styled(({ strategy }) => styleOf(strategy))],
  ];
  const strategies = [...new Set(episodes.map(({ strategy }) => strategy))];
  return `<h2>Verdicts by episode</h2>
${key([...["good", "neutral", "bad"].map((name): [string, string] => [name, name]), ["mark", "the score with no memory"]])}
${wide(
  barChart(
    styled(({ judgement }) => judgement.verdict),
    { label: "Each episode's score", height: 200, levels, dates },
  ),
)}
<p>Doing nothing scores about 0.5, so read the scores beside the returns.</p>
<h2>Regimes, and the strategy taken</h2>
${key([...REGIMES.map((name): [string, string] => [name, name]), ...strategies.map((name): [string, string] => [styleOf(name), name])])}
${wide(bandChart("The regime at each episode's start, and its strategy", bands))}`;
}

function weights({ rankings }: Result, styleOf: (strategy: string) => string): string {
  const cards = REGIMES.map((regime) => {
    const ranks = rankings[regime].map(({ strategy, weight, episodes, profit }) => {
      const share = `${Math.round(100 * weight)}%`;
      return `<b>${share}</b>${escaped(strategy)}<i class="${styleOf(strategy)}" style="width: ${share}"></i><small>profit ${profit.toFixed(2)}, episodes ${episodes}</small>`;
    });
    return `<div><h3>${regime}</h3>${ranks.join("\n") || "<small>No episode began in it.</small>"}</div>`;
  });
  return `<h2>Strategy weights</h2><p>By the judge's profit part, from −1 to 1, in the episodes that began in each regime.</p>
<div class="ranks">${cards.join("\n")}</div>`;
}

function lessonTables({ archetypes, consensus = [] }: Result): string {
  const countOf = ({ statePattern }: Lesson) => statePattern?.count ?? 0;
  const commonest = archetypes.toSorted((a, b) => countOf(b) - countOf(a)).slice(0, SHOWN_LESSONS);
  const sections: [string, Table][] = [
    [
      "The commonest archetypes",
      {
        header: ["Lesson", "Episodes", "Mean score"],
        rows: commonest.map((lesson) => [
          lesson.title,
          String(countOf(lesson)),
          lesson.statePattern?.value.toFixed(2) ?? "",
        ]),
      },
    ],
    [
      "What the swarm agrees on",
      {
        header: ["Lesson", "Voters", "Agreement"],
        rows: consensus
          .slice(0, SHOWN_LESSONS)
          .map(({ lesson, ballots, agreement }) => [
            lesson.title,
            String(ballots.length),
            percent(agreement),
          ]),
      },
    ],
  ];
  return sections
    .map(([title, content]) => (content.rows.length > 0 ? `<h2>${title}</h2>${table(content)}` : ""))
    .join("\n");
}

/** A backtest or a swarm's walk, as one page that loads nothing and runs nothing. */
export function reportHtml(result: Result): string {
  const { episodes, symbol, generated } = result;
  const strategies = [...new Set(episodes.map(({ strategy }) => strategy))];
  const styleOf = (strategy: string) => `s${Math.max(0, strategies.indexOf(strategy)) % STRATEGY_STYLES}`;
  const dates = datesOf(episodes);
  return `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>ReasoningBank trading: ${escaped(symbol)}</title>
<style>${STYLE}</style>
<h1>ReasoningBank trading</h1>
${lines([headline(result), generated ? GENERATED_NOTE : undefined, ...swarmLines(result)])}
${table(performanceTable(result))}
${lines(findings(result), "found")}
${lines([standingLine(result)])}
${equityCharts(result, dates)}
${episodeCharts(result, dates, styleOf)}
${weights(result, styleOf)}
${lessonTables(result)}
</html>
`;
}
