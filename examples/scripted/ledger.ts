// A Python project whose package is under src/, where its tests do not find it unaided.
import { Transcript } from "./transcript.ts";
import type { Workspace } from "./workspace.ts";

const TEST = "python3 -m unittest discover -s tests";

const FEATURES = [
  {
    day: "2026-12-02",
    name: "balance",
    request: "Compute an account's balance from its entries",
    code: "def balance(entries):\n    return sum(entries)\n",
    check: "balance([500, -120]), 380",
  },
  {
    day: "2026-12-07",
    name: "quarter",
    request: "Reports need to know which quarter a month falls in",
    code: "def quarter(month):\n    return (month - 1) // 3 + 1\n",
    check: "quarter(11), 4",
  },
  {
    day: "2026-12-09",
    name: "vat",
    request: "Work out the VAT that is included in a gross amount",
    code: "def vat(gross, rate):\n    return round(gross - gross / (1 + rate))\n",
    check: "vat(1200, 0.2), 200",
  },
  {
    day: "2026-12-11",
    name: "overdue",
    request: "Flag invoices that are unpaid after 30 days",
    code: "def overdue(days):\n    return days > 30\n",
    check: "overdue(31), True",
  },
];

export function ledgerHistory(workspace: Workspace): Transcript[] {
  workspace.publish("ledger", { "src/ledger/__init__.py": "", "tests/.keep": "" });
  return FEATURES.map(({ day, name, request, code, check }, index) => {
    const talk = new Transcript(workspace, "ledger", name, day);
    talk.ask(request);
    talk.write(`src/ledger/${name}.py`, code);
    talk.write(
      `tests/test_${name}.py`,
      `import unittest\n\nfrom ledger.${name} import ${name}\n\n\nclass Case(unittest.TestCase):\n    def test_${name}(self):\n        self.assertEqual(${check})\n`,
    );
    talk.runFailing(TEST);
    // As with a real agent, the call after an error is not always its fix.
    if (index % 2 === 0) talk.run("find . -name '*.py'");
    talk.run(`PYTHONPATH=src ${TEST}`);
    talk.run(`git add src tests && git commit -m "Add ${name}"`);
    talk.run(`git push -u origin ${name}`);
    talk.say(`Added ${name}() with a test, and pushed the branch.`);
    return talk;
  });
}
