// The URL holds all of a view's state, so that any view can be linked to.
import { navigate, usePathname, useSearch } from "wouter/use-browser-location";

export type Params = Record<string, string | number | undefined>;

/** Where the dashboard is served. Read once, since the page's relative base would move with the address. */
export const BASE = new URL(document.baseURI).pathname;

/** These follow the user from view to view. */
const PERSISTENT_PARAMS = ["namespace", "project"];

export function toQueryString(params: Params): string {
  const given = Object.entries(params).filter(([, value]) => value !== undefined && value !== "");
  return given.length > 0
    ? `?${new URLSearchParams(given.map(([name, value]) => [name, String(value)]))}`
    : "";
}

const currentParams = () => Object.fromEntries(new URLSearchParams(location.search));

export const currentParam = (name: string): string | undefined => currentParams()[name];

export function toView(view: string, params: Params = {}): string {
  const carried = Object.fromEntries(PERSISTENT_PARAMS.map((name) => [name, currentParam(name)]));
  return BASE + view + toQueryString({ ...carried, ...params });
}

export const toLesson = (id: string) => toView(`lessons/${encodeURIComponent(id)}`);

export const toRunAt = (id: string, address: Params) => toView(`runs/${encodeURIComponent(id)}`, address);

/** People count steps from 1, and so does the address. The model counts from 0. */
export function toRun(id: string, cited: number[] = []): string {
  const numbers = cited.map((step) => step + 1);
  return toRunAt(id, { step: numbers[0], cited: numbers.join(" ") });
}

export const navigateTo = (href: string) => navigate(href);

/** Changes the query in place, with no new entry in the history. */
export function setParams(params: Params): void {
  navigate(location.pathname + toQueryString({ ...currentParams(), ...params }), { replace: true });
}

export function useParam(name: string): string | undefined {
  return new URLSearchParams(useSearch()).get(name) ?? undefined;
}

/** A parameter that must be one of some values. Any other counts as absent. */
export function useChoice<Value extends string>(name: string, values: readonly Value[]): Value | undefined {
  const given = useParam(name);
  return values.find((value) => value === given);
}

export const useProject = () => useParam("project");

function decodeSegment(segment: string): string {
  try {
    return decodeURIComponent(segment);
  } catch {
    return segment;
  }
}

export function useRoute(): { view: string; id?: string } {
  // A lesson's key has slashes, as may a run's id.
  const [view = "", ...rest] = usePathname().slice(BASE.length).split("/");
  return { view, id: rest.map(decodeSegment).join("/") || undefined };
}
