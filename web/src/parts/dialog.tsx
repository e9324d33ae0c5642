import { useMutation } from "@tanstack/react-query";
import { type FormEvent, type ReactNode, useCallback, useEffect, useRef, useState } from "react";
import { Dialog, Form, Heading, Modal, ModalOverlay } from "react-aria-components";
import { refresh } from "../api/queries.ts";
import { ignoreRepeatedClick } from "../clicks.ts";
import { Button } from "./controls.tsx";
import { Prose } from "./text.tsx";

interface Props {
  title: string;
  about?: string;
  /** The label of the button that goes ahead. */
  verb: string;
  dangerous?: boolean;
  disabled?: boolean;
  /** Shown in place of the error, when the form knows better what is in the way. */
  notice?: ReactNode;
  submit(fields: Record<string, string>): Promise<unknown>;
  close(): void;
  children?: ReactNode;
}

/** A message in a dialog. On a low screen, it would be out of sight. */
export function Notice({
  tone,
  text,
  children,
}: {
  tone: "warn" | "bad";
  text: string;
  children?: ReactNode;
}) {
  const element = useRef<HTMLDivElement>(null);
  useEffect(() => void element.current?.scrollIntoView({ block: "nearest" }), []);
  return (
    <div ref={element} className="stack" role="alert">
      <p className="notice" data-tone={tone}>
        <Prose text={text} />
      </p>
      {children}
    </div>
  );
}

const readFields = (form: HTMLFormElement | null): Record<string, string> =>
  Object.fromEntries([...(form ? new FormData(form) : [])].map(([name, value]) => [name, String(value)]));

/**
 * A form that makes one edit. When the server refuses it, the form stays open with all that was typed. Whatever it
 * has to say goes below the buttons, so that they stay under the pointer.
 */
export function EditDialog({
  title,
  about,
  verb,
  dangerous,
  disabled,
  notice,
  submit,
  close,
  children,
}: Props) {
  const form = useRef<HTMLFormElement>(null);
  const untouched = useRef<string>(undefined);
  const [isHeld, setHeld] = useState(false);
  const holdForm = useCallback((element: HTMLFormElement | null) => {
    form.current = element;
    if (element) untouched.current ??= JSON.stringify(readFields(element));
  }, []);
  const edit = useMutation({
    mutationFn: submit,
    onSuccess: close,
    onSettled: () => void refresh(),
  });
  const onSubmit = (event: FormEvent<HTMLFormElement>) => {
    event.preventDefault();
    ignoreRepeatedClick();
    setHeld(false);
    if (!edit.isPending && !disabled) edit.mutate(readFields(form.current));
  };
  const onEscape = () =>
    JSON.stringify(readFields(form.current)) === untouched.current ? close() : setHeld(true);
  return (
    <ModalOverlay className="overlay" isOpen onOpenChange={onEscape}>
      <Modal className="modal">
        <Dialog role={dangerous ? "alertdialog" : "dialog"}>
          <Form ref={holdForm} onSubmit={onSubmit}>
            <div>
              <Heading slot="title">{title}</Heading>
              {about && <p className="muted">{about}</p>}
            </div>
            {children}
            <div className="actions">
              <Button onPress={close} autoFocus={dangerous}>
                Cancel
              </Button>
              <Button type="submit" tone={dangerous ? "danger" : "primary"} isDisabled={disabled}>
                {edit.isPending ? `${verb}…` : verb}
              </Button>
            </div>
            {isHeld && (
              <Notice
                tone="warn"
                text={`What you typed is not saved. ${verb} keeps it, and Cancel discards it.`}
              />
            )}
            {notice || (edit.error && <Notice tone="bad" text={edit.error.message} />)}
          </Form>
        </Dialog>
      </Modal>
    </ModalOverlay>
  );
}
