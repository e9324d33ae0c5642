import type { Embedder, OnProgress } from "./embed/port.ts";
import type { Llm, SdkModel } from "./llm/port.ts";
import type { Run } from "./model/run.ts";
import type { Verdict } from "./model/verdict.ts";
import type { Settings } from "./settings/definitions.ts";
import type { Environment } from "./settings/folders.ts";
import type { Namespace, Store, Writer } from "./store/port.ts";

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
  /** The program's own embedder, which takes the place of the setting. */
  embedder?: Embedder;
  /** Whether an option named the embedder, which lets a missing model be downloaded. */
  embedderGiven: boolean;
  onEmbedProgress?: OnProgress;
  /** The program's own language model, which takes the place of the setting. */
  llm?: Llm | SdkModel;
  cwd: string;
  env: Environment;
  /** Set on a server: the folders that runs name are another machine's, and are never looked at. */
  serving?: boolean;
  /** Set when the store is a copy of a server's bank, whose upkeep is the server's. */
  replica?: boolean;
  judges: DomainJudge[];
  /** Removes secrets. All text passes through it before it is stored, logged or sent. */
  redact(text: string): string;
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

/** The same bank, with every fact that is written marked as given by `contributor`. */
export function asContributor(context: Context, contributor: string): Context {
  const { namespace } = context;
  const marking = (writer: Writer): Writer => ({
    ...writer,
    append: (drafts, now) =>
      writer.append(
        drafts.map((draft) => ({ ...draft, contributor })),
        now,
      ),
  });
  return {
    ...context,
    namespace: { ...namespace, write: (work) => namespace.write((writer) => work(marking(writer))) },
  };
}
