import { useState } from "react";
import { Switch } from "react-aria-components";
import { send } from "../../api/client.ts";
import { refresh, useAccess, useHasScope } from "../../api/queries.ts";
import type { CheckPreview, Lesson } from "../../api/types.ts";
import { number, pluralise } from "../../format.ts";
import { ShortList } from "../../parts/short-list.tsx";
import { Loaded } from "../../parts/states.tsx";
import { Prose } from "../../parts/text.tsx";
import { toastError } from "../../parts/toast.tsx";
import { applyDecision } from "./dialogs.tsx";
import { MomentRow, useTrial } from "./rule-trial.tsx";

export type CheckState = Pick<CheckPreview, "description" | "enforced">;

function TurnBacks({ conversations, turnedBack, examples }: CheckPreview) {
  if (conversations === 0)
    return <p className="muted">No conversation is recorded yet, so it has not been tried.</p>;
  const history = `In ${pluralise(conversations, "recorded conversation")}, it would have turned`;
  if (turnedBack === 0) return <p className="muted">{history} nothing back.</p>;
  return (
    <>
      <p className="muted">
        {history} the agent back {turnedBack === 1 ? "once" : `${number(turnedBack)} times`}
        {turnedBack > examples.length && ", most recently"}:
      </p>
      <ShortList label="Turned back" items={examples.toReversed()} shown={3}>
        {(moment) => <MomentRow moment={moment} />}
      </ShortList>
    </>
  );
}

function describeState({ status }: Lesson, enforced: boolean): string {
  if (!enforced) return "Off. Switch it on to have your agents turned back once when they break it.";
  return status === "active"
    ? "On. Your agents are turned back once when they break it."
    : `On, but idle while the rule is ${status}.`;
}

export function RuleCheck({ rule, check }: { rule: Lesson; check: CheckState }) {
  const trial = useTrial<{ check?: CheckPreview }>(rule, "/check");
  const [busy, setBusy] = useState(false);
  const [notes, setNotes] = useState<string[]>([]);
  const hasToken = useAccess().data?.contributor !== undefined;
  const change = async (on: boolean) => {
    setBusy(true);
    try {
      await applyDecision(rule, on ? "enforce" : "unenforce", on ? "The check is on" : "The check is off");
      // Most agents need one more hook before a call can be turned back.
      if (on && !hasToken) setNotes((await send<{ notes: string[] }>("POST", "hooks/calls")).notes);
    } catch (error) {
      toastError(error);
    }
    await refresh();
    setBusy(false);
  };
  const ownMachine = `This server cannot see your agents’ hooks. To add the one that checks need, run \`reasoningbank lessons enforce ${rule.id.slice(0, 8)}\` on your machine.`;
  return (
    <>
      <div className="row said boxed">
        <span className="grow lines">
          <span>
            <Prose text={`Broken by ${check.description}.`} />
          </span>
          <small>{describeState(rule, check.enforced)}</small>
        </span>
        <Switch
          className="switch"
          aria-label="Check"
          isSelected={check.enforced}
          isReadOnly={busy}
          isDisabled={!useHasScope("write")}
          onChange={change}
        >
          <i />
        </Switch>
      </div>
      {check.enforced &&
        (hasToken ? [ownMachine] : notes).map((note) => (
          <p key={note} className="notice" data-tone="plain">
            <Prose text={note} />
          </p>
        ))}
      <Loaded query={trial}>{(data) => data.check && <TurnBacks {...data.check} />}</Loaded>
    </>
  );
}
