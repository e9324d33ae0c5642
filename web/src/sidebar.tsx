import { useQuery } from "@tanstack/react-query";
import {
  BookOpen,
  ChartCandlestick,
  FlaskConical,
  Inbox,
  LayoutDashboard,
  ListTree,
  LogOut,
  type LucideIcon,
  Monitor,
  Moon,
  Network,
  Sun,
} from "lucide-react";
import { useState } from "react";
import { Link, ToggleButton, ToggleButtonGroup } from "react-aria-components";
import { token } from "./api/client.ts";
import { useLive } from "./api/live.ts";
import {
  type Access,
  apiQuery,
  useAskedProject,
  useFeatures,
  useProjects,
  useReviewCount,
  useTradingProject,
} from "./api/queries.ts";
import { number, projectName } from "./format.ts";
import mark from "./mark.svg";
import { Button, Choice } from "./parts/controls.tsx";
import { BASE, setParams, toQueryString, toView, useProject, useRoute } from "./routing.ts";
import { applyTheme, savedTheme, type Theme } from "./theme.ts";

const LINK_STATES = { connecting: "Connecting", live: "Live", lost: "Reconnecting" };
const THEMES: [Theme, string, LucideIcon][] = [
  ["system", "System theme", Monitor],
  ["light", "Light theme", Sun],
  ["dark", "Dark theme", Moon],
];

function Item({
  view,
  label,
  icon: Icon,
  count,
}: {
  view: string;
  label: string;
  icon: LucideIcon;
  count?: number;
}) {
  return (
    <Link
      className="nav-item"
      href={toView(view)}
      aria-current={useRoute().view === view ? "page" : undefined}
    >
      <Icon />
      {label}
      {count ? <span className="count">{number(count)}</span> : null}
    </Link>
  );
}

/** Projects by their short names, but for those that share one. */
export function useProjectOptions(): [string, string][] {
  const chosen = useProject();
  const known = useProjects().data?.items.map(({ name }) => name) ?? [];
  const names = chosen === undefined || known.includes(chosen) ? known : [chosen, ...known];
  const sharing = new Map<string, number>();
  for (const name of names) sharing.set(projectName(name), (sharing.get(projectName(name)) ?? 0) + 1);
  return names.map((name) => [name, sharing.get(projectName(name)) === 1 ? projectName(name) : name]);
}

function ThemeSwitch() {
  const [theme, setTheme] = useState(savedTheme);
  const choose = (chosen: Theme) => {
    setTheme(chosen);
    applyTheme(chosen);
  };
  return (
    <ToggleButtonGroup
      className="segments icons"
      aria-label="Theme"
      selectedKeys={[theme]}
      disallowEmptySelection
      onSelectionChange={([key]) => choose(key as Theme)}
    >
      {THEMES.map(([id, label, Icon]) => (
        <ToggleButton key={id} id={id} aria-label={label}>
          <Icon />
        </ToggleButton>
      ))}
    </ToggleButtonGroup>
  );
}

/** The playground and trading show one project at a time, and so cannot be at "All projects". */
function ProjectChoice() {
  const [{ view }, chosen, asked, traded] = [
    useRoute(),
    useProject(),
    useAskedProject(),
    useTradingProject(),
  ];
  const only = view === "playground" ? asked : view === "trading" ? traded : undefined;
  const trading = useFeatures().data?.trading;
  const options = useProjectOptions().filter(
    ([name]) => view !== "trading" || !traded || trading?.includes(name),
  );
  return (
    <Choice
      className="project"
      label="Project"
      none={only === undefined ? "All projects" : undefined}
      value={only ?? chosen}
      options={options}
      onChange={(project) => setParams({ project })}
    />
  );
}

function NamespaceChoice({ current }: { current: string }) {
  // Listing them reads every fact, so it is not done again at each change.
  const { data } = useQuery({ ...apiQuery<{ items: string[] }>("namespaces"), staleTime: "static" });
  if (!data || data.items.length < 2) return null;
  // Nothing of the page is kept: its project, its lesson and its event stream are the other namespace's.
  const open = (namespace?: string) => location.assign(BASE + toQueryString({ namespace }));
  return (
    <Choice
      className="project"
      label="Namespace"
      value={current}
      options={data.items.map((name) => [name, `${name} namespace`])}
      onChange={open}
    />
  );
}

/** The address holds a namespace and a project, which the next token may not have. */
function signOut(): void {
  token.set(undefined);
  location.assign(BASE);
}

export function Sidebar({ access }: { access: Access }) {
  const link = useLive();
  const { data: present } = useFeatures();
  return (
    <header className="sidebar">
      <div className="brand">
        <img src={mark} alt="" width={22} height={22} />
        <span>ReasoningBank</span>
      </div>
      <NamespaceChoice current={access.namespace} />
      <ProjectChoice />
      <nav aria-label="Views">
        <Item view="" label="Overview" icon={LayoutDashboard} />
        <Item view="lessons" label="Lessons" icon={BookOpen} />
        <Item view="review" label="Review" icon={Inbox} count={useReviewCount()} />
        <Item view="runs" label="Runs" icon={ListTree} />
        <Item view="playground" label="Playground" icon={FlaskConical} />
        {present?.swarm && <Item view="swarm" label="Swarm" icon={Network} />}
        {present?.trading.length ? <Item view="trading" label="Trading" icon={ChartCandlestick} /> : null}
      </nav>
      <div className="sidebar-foot">
        {(access.contributor || access.namespace !== "default") && (
          <div className="who">
            <span>
              <strong>{access.contributor ?? "This machine"}</strong>
              <small>
                {[
                  access.scope === "read"
                    ? "Read only"
                    : `Can ${access.scope === "write" ? "write" : "curate"}`,
                  access.namespace,
                ].join(" · ")}
              </small>
            </span>
            {access.contributor && (
              <Button tone="quiet" icon={LogOut} aria-label="Sign out" onPress={signOut} />
            )}
          </div>
        )}
        <span className="live" data-link={link} role="status">
          <span>{LINK_STATES[link]}</span>
        </span>
        <ThemeSwitch />
      </div>
    </header>
  );
}
