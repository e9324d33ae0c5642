import { X } from "lucide-react";
import { useEffect, useState } from "react";
import { type Decided, isRefusal } from "../api/edits.ts";
import { refresh } from "../api/queries.ts";
import { ignoreRepeatedClick } from "../clicks.ts";
import { Button } from "./controls.tsx";
import { Prose } from "./text.tsx";

interface Toast {
  text: string;
  failed?: boolean;
  undo?(): unknown;
}

const SHOWN_MS = 8000;
/** Time to see the result, have second thoughts, and reach the button from the keyboard. */
const UNDOABLE_MS = 30_000;

let show: (toast: Toast) => void = () => undefined;

/** Shows a message, replacing the previous one. */
export const toast = (text: string, undo?: () => unknown) => show({ text, undo });

export const toastError = (error: unknown, undo?: () => unknown) =>
  show({ text: error instanceof Error ? error.message : String(error), failed: true, undo });

/** Says what was decided, and offers to undo it. The offer stands when the request is lost. */
export function toastDecision(text: string, decided: Decided): void {
  const undo = () =>
    decided
      .undo()
      .then(
        () => toast("Undone"),
        (error) => toastError(error, isRefusal(error) ? undefined : undo),
      )
      .then(refresh);
  toast(text, undo);
}

export function Toasts() {
  const [shown, setShown] = useState<Toast>();
  const [held, setHeld] = useState(false);
  useEffect(() => {
    show = (next) => {
      setShown(next);
      setHeld(false);
    };
  }, []);
  useEffect(() => {
    if (!shown || shown.failed || held) return;
    const timer = setTimeout(() => setShown(undefined), shown.undo ? UNDOABLE_MS : SHOWN_MS);
    return () => clearTimeout(timer);
  }, [shown, held]);
  const undo = () => {
    ignoreRepeatedClick();
    setShown(undefined);
    shown?.undo?.();
  };
  return (
    <section
      className="toasts"
      aria-label="Messages"
      aria-live="polite"
      onPointerEnter={() => setHeld(true)}
      onPointerLeave={() => setHeld(false)}
      onFocus={() => setHeld(true)}
    >
      {shown && (
        <div className="toast" data-tone={shown.failed ? "bad" : undefined}>
          <span>
            <Prose text={shown.text} />
          </span>
          {shown.undo && <Button onPress={undo}>Undo</Button>}
          <Button tone="quiet" icon={X} aria-label="Dismiss" onPress={() => setShown(undefined)} />
        </div>
      )}
    </section>
  );
}
