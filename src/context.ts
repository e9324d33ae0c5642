import type { Run } from "./model/run.ts";
import type { Verdict } from "./model/verdict.ts";
import type { Settings } from "./settings/definitions.ts";
import type { Environment } from "./settings/folders.ts";
import type { Namespace, Store } from "./store/port.ts";

/** Judges the runs of one domain. It returns nothing for a run that is not its own. */
export type DomainJudge = (
  run: Run,
) => Omit<Verdict, "judge"> | undefined | Promise<Omit<Verdict, "judge"> | undefined>;

/** An open bank, as every operation is given it. */
export interface Context {
  store: Store;
  namespace: Namespace;
  settings: Settings;
  /** The working folder's project, before merges are followed: see `currentProject`. */
  project: string;
  /** Whether an option or a variable named the project. It then overrides what files say. */
  projectGiven: boolean;
  cwd: string;
  env: Environment;
  judges: DomainJudge[];
  now(): number;
  warn(message: string): void;
  /** Registers work to do before the store closes. */
  onClose(release: () => void | Promise<void>): void;
  close(): Promise<void>;
}

/** The same bank, in another namespace. */
export function inNamespace(context: Context, name: string): Context {
  return { ...context, namespace: context.store.namespace(name) };
}
