import { expect, it } from "vitest";
import { codeInArguments } from "../../../src/analysis/calls/changes.ts";
import { noteWrittenByStep } from "../../../src/analysis/calls/memory-notes.ts";
import { keysOfCall } from "../../../src/analysis/triggers/calls.ts";

const path = "/src/shop/db/schema.sql";

it.each([
  ["replace", { file_path: path, new_string: "NEW" }],
  ["write_file", { file_path: path, content: "NEW" }],
  ["StrReplace", { path, new_string: "NEW" }],
  ["edit_file", { target_file: path, code_edit: "NEW" }],
  ["create", { path, file_text: "NEW" }],
  ["edit", { path, new_str: "NEW" }],
  ["edit", { filePath: path, newString: "NEW" }],
  ["edit", { path, edits: [{ newText: "NEW" }] }],
  ["apply_patch", { patchText: `*** Begin Patch\n*** Update File: ${path}\n+NEW\n*** End Patch` }],
])("an edit by %s %j has the triggers of any other", (tool, input) => {
  expect(keysOfCall({ tool, input }, "/src/shop")).toEqual(
    expect.arrayContaining(["edit:db/schema.sql", "edit:*.sql", "done"]),
  );
  expect(codeInArguments({ tool, input })).toContain("NEW");
});

it.each(["view", "read", "read_file", "Read", "rg", "ReadLints"])("%s edits nothing", (tool) => {
  expect(keysOfCall({ tool, input: { path } }, "/src/shop")).not.toContain("edit:db/schema.sql");
});

it.each(["run_shell_command", "Shell", "run_terminal_cmd", "bash", "powershell"])("%s is a shell", (tool) => {
  const input = { command: "git push --force" };
  expect(keysOfCall({ tool, input })).toEqual(keysOfCall({ tool: "Bash", input }));
});

it.each([
  ["store_memory", { fact: "Use tabs" }],
  ["update_memory", { knowledge_to_store: "Use tabs" }],
  ["write_file", { file_path: "/home/me/.gemini/tmp/shop/memory/MEMORY.md", content: "Use tabs" }],
])("%s writes a note", (tool, input) => {
  expect(noteWrittenByStep({ tool, input })).toBe("Use tabs");
});
