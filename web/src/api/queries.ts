import { keepPreviousData, QueryCache, QueryClient, queryOptions, useQuery } from "@tanstack/react-query";
import { currentParam, type Params, useProject } from "../routing.ts";
import { get, hasStatus } from "./client.ts";
import type { AccessScope, Grant, Lesson, ReviewQueue } from "./types.ts";

export const queryClient: QueryClient = new QueryClient({
  queryCache: new QueryCache({
    // A token that is revoked in the middle of a visit brings the sign-in back.
    onError(error, { queryKey }) {
      if (hasStatus(error, 401) && queryKey[0] !== "access")
        void queryClient.invalidateQueries({ queryKey: ["access"] });
    },
  }),
  defaultOptions: {
    queries: {
      // The event stream says when anything has changed.
      staleTime: 60_000,
      refetchOnWindowFocus: false,
      // The server is usually on this machine, so being offline says nothing.
      networkMode: "always",
      retry: (failures, error) => failures < 2 && hasStatus(error, 429, 503),
    },
    mutations: { networkMode: "always" },
  },
});

/** Refetches everything on the screen. */
export const refresh = () => queryClient.invalidateQueries();

export function apiQuery<T>(path: string, params: Params = {}) {
  return queryOptions({
    queryKey: [path, params, currentParam("namespace")],
    queryFn: ({ signal }) => get<T>(path, params, signal),
  });
}

export const useApi = <T>(path: string, params?: Params) => useQuery(apiQuery<T>(path, params));

/** The same, but what was read stays on the screen while other parameters load. */
export const useApiKeepingPrevious = <T>(path: string, params?: Params) =>
  useQuery({ ...apiQuery<T>(path, params), placeholderData: keepPreviousData });

export type Access = Grant & { namespace: string; version: string };

// Mounting a control must not ask again: while the answer is a refusal, that would loop.
export const useAccess = () => useQuery({ ...apiQuery<Access>("access"), retryOnMount: false });

export function useHasScope(needed: Exclude<AccessScope, "read">): boolean {
  const scope = useAccess().data?.scope;
  return scope === "admin" || scope === needed;
}

export const useProjects = () =>
  useApi<{ items: { name: string; runs: number; lessons: number }[] }>("projects");

/** A question is always asked in some project. Without a choice, that is the busiest. */
export function useAskedProject(): string | undefined {
  const busiest = useProjects().data?.items[0]?.name;
  return useProject() ?? busiest;
}

export const useFeatures = () => useApi<{ swarm: boolean; trading: string[] }>("features");

/** The chosen project if it holds episodes, and otherwise the first that does. */
export function useTradingProject(): string | undefined {
  const [chosen, projects = []] = [useProject(), useFeatures().data?.trading];
  return projects.find((name) => name === chosen) ?? projects[0];
}

export interface FoundLessons {
  items: Lesson[];
  total: number;
}

export const sumCounts = (counts: Record<string, number>) =>
  Object.values(counts).reduce((sum, count) => sum + count, 0);

/** How many lessons need a person, once that is known. */
export function useReviewCount(): number | undefined {
  const { data } = useApi<ReviewQueue>("review", { project: useProject(), limit: 1 });
  return data && sumCounts(data.counts);
}
