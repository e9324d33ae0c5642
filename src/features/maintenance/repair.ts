// Builds a new bank from what is readable in a damaged one and in a backup. Banks merge as a union of facts, so
// whatever either still holds is kept, and whatever either has forgotten stays forgotten.

import { existsSync } from "node:fs";
import { isAbsolute, resolve } from "node:path";
import { bankLocation } from "../../core/bank-location.ts";
import { type Context, inNamespace } from "../../core/context.ts";
import { mergeFacts } from "../../core/facts/append.ts";
import { parseFactLine } from "../../core/facts/export-format.ts";
import { updateProjections } from "../../core/learn/update.ts";
import { type BankOptions, openOffline } from "../../core/open.ts";
import { BankError } from "../../model/error.ts";
import type { Fact } from "../../model/fact.ts";
import { loadSettings } from "../../settings/load.ts";
import { followLinks } from "../../settings/replace-file.ts";
import { readOnlyBankError } from "../../store/sqlite/errors.ts";
import { isReadOnlyBank } from "../../store/sqlite/read-connection.ts";
import {
  releaseClosedFiles,
  removeBankFiles,
  replaceBankFile,
  SalvageReader,
} from "../../store/sqlite/salvage.ts";
import { fileTimestamp } from "./backup.ts";

/** Facts written at a time, which bounds memory. */
const BATCH_SIZE = 500;
/** The records that cannot be rebuilt. Cursors are not among them: without those, peers send what was lost. */
const DURABLE_COLLECTIONS = [
  "tokens",
  "sync-peers",
  "llm-spending",
  "git-clusters",
  "checkpoint-projects",
  "anchors",
  "conversations",
];

export interface RepairOptions extends BankOptions {
  /** A file that `backup` wrote. */
  from?: string;
}

export interface RepairResult {
  path: string;
  facts: { salvaged: number; fromBackup: number };
  /** Whether every fact of the old file could be read. */
  whole: boolean;
  /** Where the old file is now, if there was one. */
  movedTo?: string;
}

function isValidFact(namespace: string, fact: Fact): boolean {
  try {
    parseFactLine(JSON.stringify({ ...fact, namespace }), (text) => text);
    return true;
  } catch {
    return false;
  }
}

/** Returns how many facts were new. */
async function copyFacts({ store }: Context, source: SalvageReader): Promise<number> {
  let added = 0;
  const batches = new Map<string, Fact[]>();
  const flush = async (namespace: string, facts: Fact[]) => {
    added += (await store.namespace(namespace).write((writer) => mergeFacts(writer, facts.splice(0)))).length;
  };
  for (const { namespace, fact } of source.facts()) {
    if (!isValidFact(namespace, fact)) {
      source.damagedTables.add("facts");
      continue;
    }
    const facts = batches.get(namespace) ?? [];
    batches.set(namespace, facts);
    if (facts.push(fact) >= BATCH_SIZE) await flush(namespace, facts);
  }
  for (const [namespace, facts] of batches) await flush(namespace, facts);
  return added;
}

/** The backup's records are used only when the bank's are damaged, since they may hold a token that was revoked since. */
async function copyRecords(
  { store, warn }: Context,
  old?: SalvageReader,
  backup?: SalvageReader,
): Promise<void> {
  const durable = (source?: SalvageReader) =>
    [...(source?.records() ?? [])].filter(({ collection }) => DURABLE_COLLECTIONS.includes(collection));
  const own = durable(old);
  const whole = old !== undefined && !old.damagedTables.has("records");
  const records = whole ? own : [...durable(backup), ...own];
  for (const name of new Set(records.map(({ namespace }) => namespace))) {
    await store.namespace(name).write(async (writer) => {
      for (const { namespace, collection, key, value } of records)
        if (namespace === name) await writer.putRecords(collection, new Map([[key, value]]));
    });
  }
  if (!whole) warn("If this bank had tokens or peers, check them: the latest changes to those may be lost.");
}

function openOld(path: string): SalvageReader | undefined {
  try {
    return existsSync(path) ? new SalvageReader(path, { alone: true }) : undefined;
  } catch (error) {
    if (!(error instanceof BankError && error.code === "bank_busy")) throw error;
    throw new BankError(
      "bank_busy",
      `The bank at ${path} is open in another process. Stop \`serve\`, \`mcp\`, \`sync\` and any program that uses it, then repair it.`,
    );
  }
}

async function fillFromSalvage(
  context: Context,
  path: string,
  old?: SalvageReader,
  from?: string,
): Promise<Omit<RepairResult, "path">> {
  let backup: SalvageReader | undefined;
  try {
    backup = from === undefined ? undefined : new SalvageReader(from, { alone: false });
    const salvaged = old ? await copyFacts(context, old) : 0;
    const fromBackup = backup ? await copyFacts(context, backup) : 0;
    if (salvaged + fromBackup === 0) {
      throw new BankError(
        "bank_damaged",
        `No fact can be read from ${[path, from].filter(Boolean).join(" or ")}, and nothing was changed. Name a backup with --from, or move the file aside and run \`reasoningbank learn\` or \`import\`.`,
      );
    }
    if (backup?.damagedTables.has("facts")) context.warn(`Part of the backup ${from} could not be read.`);
    await copyRecords(context, old, backup);
    for (const name of await context.store.namespaces()) await updateProjections(inNamespace(context, name));
    return { facts: { salvaged, fromBackup }, whole: salvaged > 0 && !old?.damagedTables.has("facts") };
  } finally {
    backup?.close();
  }
}

/** Replaces a SQLite bank with a repaired one. The old file is kept beside it, and nothing else may have it open. */
export async function repairBank({ from, ...options }: RepairOptions = {}): Promise<RepairResult> {
  const place = { cwd: resolve(options.cwd ?? "."), env: options.env ?? process.env };
  const given = { ...options.settings, ...(options.bank !== undefined && { bank: options.bank }) };
  const location = bankLocation(loadSettings(given, place).values, place);
  if (!isAbsolute(location))
    throw new BankError(
      "invalid_input",
      `Only a SQLite file is repaired. For ${location}, see docs/operations.md.`,
    );
  const backup = from && resolve(place.cwd, from);
  if (!existsSync(backup ?? location))
    throw new BankError("not_found", `There is no file at ${backup ?? location}. Check the path.`);

  const exists = existsSync(location);
  const path = followLinks(location);
  const [temporary, aside] = [`${path}.${process.pid}.tmp`, `${path}.before-${fileTimestamp(Date.now())}`];
  if (isReadOnlyBank(path)) throw readOnlyBankError(path);
  await releaseClosedFiles();
  // It stays locked until the new file is complete, so that nobody adds to it in the meantime.
  const old = openOld(path);
  try {
    const context = await openOffline({ ...options, bank: temporary, embedder: "none" });
    const filled = await fillFromSalvage(context, path, old, backup).finally(() => context.close());
    old?.close();
    await releaseClosedFiles();
    replaceBankFile(path, temporary, aside);
    return { path, ...filled, ...(exists && { movedTo: aside }) };
  } catch (error) {
    if (!(error instanceof BankError && error.message.includes(temporary))) throw error;
    const message = `${error.message.replaceAll(temporary, path)} Nothing was changed: a repair writes a whole new bank beside the old.`;
    throw new BankError(error.code, message, { cause: error });
  } finally {
    old?.close();
    await releaseClosedFiles();
    removeBankFiles(temporary);
  }
}
