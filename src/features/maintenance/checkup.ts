import { sum } from "../../analysis/numbers.ts";
import { formatMegabytes, pluralise } from "../../analysis/text/format.ts";
import type { Context } from "../../core/context.ts";
import type { DoctorCheck, DoctorCheckRunner } from "../../core/doctor-check.ts";
import { readRunCounts } from "../../core/learn/credit/counts.ts";
import { purgeIfDue } from "../../core/learn/purge.ts";
import { updateIfStale } from "../../core/learn/update.ts";
import { countRunsByProject, currentProject } from "../../core/projects.ts";
import { openGate } from "../../core/record/gate.ts";
import { listProjects, offerMerges } from "../../core/record/project-operations.ts";
import { BankError } from "../../model/error.ts";
import { REPAIR_ADVICE } from "../../store/payload.ts";
import { historyFolders } from "../../transcripts/discover.ts";
import { describeRetention } from "../../transcripts/retention.ts";

const checkStore: DoctorCheckRunner = async (context) => {
  const { store, namespace } = context;
  const { engine, problems } = await store.inspect();
  const checks: DoctorCheck[] = [
    { name: "engine", status: "ok", detail: `${engine}, Node ${process.versions.node}` },
  ];
  if (problems.length > 0) {
    const detail = `${store.location} is damaged (${problems[0]}). ${REPAIR_ADVICE}.`;
    return [...checks, { name: "bank", status: "failed", detail }];
  }
  await namespace.write((writer) => writer.markStale("run", []));
  await updateIfStale(context);
  await purgeIfDue(context);
  const runs = context.replica
    ? sum([...(await countRunsByProject(namespace)).values()])
    : (await readRunCounts(namespace)).runs;
  const location = context.replica ? `this machine's copy of ${store.location}` : store.location;
  const detail = `${location}: healthy and writable, ${pluralise(runs, "run")}, ${formatMegabytes(await store.size())}`;
  return [...checks, { name: "bank", status: "ok", detail }];
};

const checkEnvironment: DoctorCheckRunner = async (context) => {
  const project = await currentProject(context);
  const refusal = await openGate(context).refusal();
  const history = historyFolders(context.env);
  const redacts = context.settings["redact.enabled"];
  // An invalid custom pattern throws on first use.
  context.redact("");
  return [
    {
      name: "project",
      status: "ok",
      detail: refusal ? `${project} (nothing is recorded here. ${refusal})` : project,
    },
    ...offerMerges(await listProjects(context)).map(
      (detail): DoctorCheck => ({ name: "projects", status: "warning", detail }),
    ),
    {
      name: "redaction",
      status: redacts ? "ok" : "warning",
      detail: redacts ? "on" : "off: secrets are stored as they appear",
    },
    { name: "history", status: "ok", detail: history.join(", ") || "no coding agent's history found" },
    ...(await describeRetention(context.env)).map(
      (detail): DoctorCheck => ({ name: "retention", status: "ok", detail }),
    ),
  ];
};

async function catchAsFailedCheck(name: string, check: () => Promise<DoctorCheck[]>): Promise<DoctorCheck[]> {
  try {
    return await check();
  } catch (error) {
    if (!(error instanceof BankError)) throw error;
    return [
      { name: error.code === "invalid_setting" ? "settings" : name, status: "failed", detail: error.message },
    ];
  }
}

/** Checks an installation. It reports a bank that will not open, rather than throw. */
export function runCheckup(
  open: (onWarning: (message: string) => void) => Promise<Context>,
  { server, hooks }: { server?: DoctorCheckRunner; hooks?: DoctorCheckRunner } = {},
): Promise<DoctorCheck[]> {
  return catchAsFailedCheck("bank", async () => {
    const checks: DoctorCheck[] = [];
    const onWarning = (detail: string) => void checks.push({ name: "settings", status: "warning", detail });
    const context = await open(onWarning);
    try {
      for (const [name, check] of Object.entries({
        bank: checkStore,
        server: context.replica ? server : undefined,
        project: checkEnvironment,
        hooks,
      })) {
        if (check) checks.push(...(await catchAsFailedCheck(name, () => check(context))));
      }
      // An unreachable server has its own check, so drop the warnings that repeat it.
      const unreachable = checks.find(({ name, status }) => name === "server" && status === "failed");
      return checks.filter(
        ({ name, detail }) =>
          !(unreachable && name === "settings" && detail.includes(context.store.location)),
      );
    } finally {
      await context.close();
    }
  });
}
