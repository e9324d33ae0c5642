import { useMutation } from "@tanstack/react-query";
import type { FormEvent, ReactNode } from "react";
import { Dialog, Form, Heading, Modal, ModalOverlay } from "react-aria-components";
import { refresh } from "../api/queries.ts";
import { Button } from "./controls.tsx";
import { Prose } from "./text.tsx";

interface Props {
  title: string;
  about?: string;
  /** The label of the button that goes ahead. */
  verb: string;
  dangerous?: boolean;
  disabled?: boolean;
  submit(fields: Record<string, string>): Promise<unknown>;
  close(): void;
  children?: ReactNode;
}

/** A form that makes one edit. When the server refuses it, the form stays open with all that was typed. */
export function EditDialog({ title, about, verb, dangerous, disabled, submit, close, children }: Props) {
  const edit = useMutation({
    mutationFn: submit,
    onSuccess() {
      close();
      void refresh();
    },
  });
  const onSubmit = (event: FormEvent<HTMLFormElement>) => {
    event.preventDefault();
    const fields = [...new FormData(event.currentTarget)].map(([name, value]) => [name, String(value)]);
    if (!edit.isPending && !disabled) edit.mutate(Object.fromEntries(fields));
  };
  return (
    <ModalOverlay className="overlay" isOpen onOpenChange={close}>
      <Modal className="modal">
        <Dialog role={dangerous ? "alertdialog" : "dialog"}>
          <Form onSubmit={onSubmit}>
            <div>
              <Heading slot="title">{title}</Heading>
              {about && <p className="muted">{about}</p>}
            </div>
            {children}
            {edit.error && (
              <p className="notice" data-tone="bad" role="alert">
                <span>
                  <Prose text={edit.error.message} />
                </span>
              </p>
            )}
            <div className="actions">
              <Button onPress={close} autoFocus={dangerous}>
                Cancel
              </Button>
              <Button type="submit" tone={dangerous ? "danger" : "primary"} isDisabled={disabled}>
                {edit.isPending ? `${verb}…` : verb}
              </Button>
            </div>
          </Form>
        </Dialog>
      </Modal>
    </ModalOverlay>
  );
}
