import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Rolldown } from "tsdown";

const NOTICE_FILE = /^(?:licen[cs]e|copying|notice|third.party)/i;

/** The folder of the package that a module belongs to. */
function packageFolderOf(moduleId: string): string | undefined {
  return /^.*[/\\]node_modules[/\\](?:@[^/\\]+[/\\])?[^/\\]+/.exec(moduleId)?.[0];
}

/** Some packages give their licence's text only in their README. */
function readLicenceSection(folder: string): string {
  const readme = readdirSync(folder).find((file) => /^readme/i.test(file));
  const text = readme ? readFileSync(join(folder, readme), "utf8") : "";
  return text.split(/^#+ licen[cs]e.*$/im)[1]?.split(/^#/m)[0] ?? "";
}

function formatNotice(folder: string): string {
  const { name, version, license, author } = JSON.parse(readFileSync(join(folder, "package.json"), "utf8"));
  const files = readdirSync(folder, { withFileTypes: true }).filter(
    (entry) => entry.isFile() && NOTICE_FILE.test(entry.name),
  );
  const texts = files.map((file) => readFileSync(join(folder, file.name), "utf8").trim());
  if (!license && texts.length === 0) throw new Error(`${name} states no licence, so it cannot be bundled.`);
  const by = author ? `, by ${author.name ?? author}` : "";
  const text =
    texts.join("\n\n") || readLicenceSection(folder).trim() || `https://spdx.org/licenses/${license}`;
  return `## ${name} ${version}\n\n${license ?? "See below"}${by}\n\n${text}`.trim();
}

/** Writes the licence of each package that has code in a bundle. Builds that share the plugin share the file. */
export function licenceNotices(path: string): Rolldown.Plugin {
  const notices = new Map<string, string>();
  return {
    name: "licence-notices",
    writeBundle(_options, bundle) {
      const ids = Object.values(bundle).flatMap((file) => (file.type === "chunk" ? file.moduleIds : []));
      for (const folder of ids.map(packageFolderOf))
        if (folder && !notices.has(folder) && existsSync(folder)) notices.set(folder, formatNotice(folder));
      const heading = "# Bundled packages\n\nThose of the dashboard are in `web/LICENSES.md`.";
      writeFileSync(path, `${[heading, ...new Set([...notices.values()].sort())].join("\n\n")}\n`);
    },
  };
}
