import { Check, ChevronDown, type LucideIcon, Search, X } from "lucide-react";
import { type ReactNode, useEffect, useRef, useState } from "react";
import * as Aria from "react-aria-components";
import { useKeys } from "./keys.ts";

interface ButtonProps extends Omit<Aria.ButtonProps, "children" | "className"> {
  tone?: "primary" | "danger" | "quiet";
  icon?: LucideIcon;
  /** The key that does the same. */
  shortcut?: string;
  children?: ReactNode;
}

export function Button({ tone, icon: Icon, shortcut, children, ...props }: ButtonProps) {
  return (
    <Aria.Button
      {...props}
      className="button"
      data-tone={tone}
      data-bare={children === undefined || undefined}
    >
      {Icon && <Icon />}
      {children}
      {shortcut && <kbd aria-hidden>{shortcut}</kbd>}
    </Aria.Button>
  );
}

type Options<Value> = readonly (readonly [value: Value, label: string])[];

interface ChoiceProps<Value> {
  label: string;
  /** The label of choosing nothing, where that is allowed. */
  none?: string;
  value: Value | undefined;
  options: Options<Value>;
  onChange(value: Value | undefined): void;
  className?: string;
}

/** No project or filter has an empty name. */
const NOTHING = "";

export function Choice<Value extends string>({
  label,
  none,
  value,
  options,
  onChange,
  className = "",
}: ChoiceProps<Value>) {
  const all: Options<string> = none === undefined ? options : [[NOTHING, none], ...options];
  return (
    <Aria.Select
      className={`choice ${className}`}
      aria-label={label}
      value={value ?? NOTHING}
      onChange={(key) => onChange((key || undefined) as Value | undefined)}
    >
      <Aria.Button className="button" data-set={(none !== undefined && value !== undefined) || undefined}>
        <Aria.SelectValue>{({ selectedText }) => selectedText || label}</Aria.SelectValue>
        <ChevronDown />
      </Aria.Button>
      <Aria.Popover className="popover" offset={4}>
        <Aria.ListBox className="options">
          {all.map(([id, text]) => (
            <Aria.ListBoxItem key={id} id={id} textValue={text} className="option">
              <span className="clip">{text}</span>
              <Check className="tick" />
            </Aria.ListBoxItem>
          ))}
        </Aria.ListBox>
      </Aria.Popover>
    </Aria.Select>
  );
}

export function Segments<Value extends string>(props: {
  label: string;
  value: Value;
  options: Options<Value>;
  onChange(value: Value): void;
}) {
  return (
    <Aria.ToggleButtonGroup
      className="segments"
      aria-label={props.label}
      selectedKeys={[props.value]}
      disallowEmptySelection
      onSelectionChange={([key]) => props.onChange(key as Value)}
    >
      {props.options.map(([id, text]) => (
        <Aria.ToggleButton key={id} id={id}>
          {text}
        </Aria.ToggleButton>
      ))}
    </Aria.ToggleButtonGroup>
  );
}

const TYPING_MS = 120;

/** A search that is made once typing pauses. The slash key jumps to it. */
export function SearchBox({
  label,
  value,
  onChange,
  autoFocus,
}: {
  label: string;
  value: string;
  onChange(text: string): void;
  autoFocus?: boolean;
}) {
  const [typed, setTyped] = useState<string>();
  const input = useRef<HTMLInputElement>(null);
  const report = useRef(onChange);
  report.current = onChange;
  useKeys({ "/": () => input.current?.focus() });
  useEffect(() => {
    if (typed === undefined) return;
    if (typed === value) return setTyped(undefined);
    const timer = setTimeout(() => report.current(typed), TYPING_MS);
    return () => clearTimeout(timer);
  }, [typed, value]);
  return (
    <Aria.SearchField
      className="search"
      aria-label={label}
      value={typed ?? value}
      onChange={setTyped}
      autoFocus={autoFocus}
      maxLength={1000}
    >
      <Search />
      <Aria.Input ref={input} placeholder={label} />
      <Aria.Button className="clear">
        <X />
      </Aria.Button>
    </Aria.SearchField>
  );
}

interface FieldProps extends Omit<Aria.TextFieldProps, "className" | "children"> {
  label: string;
  hint?: string;
  placeholder?: string;
  /** With this, the text may have several lines. */
  rows?: number;
  mono?: boolean;
}

export function Field({ label, hint, placeholder, rows, mono, ...props }: FieldProps) {
  const shared = { placeholder, className: mono ? "input mono" : "input" };
  return (
    <Aria.TextField {...props} className="field">
      <Aria.Label>{label}</Aria.Label>
      {rows ? <Aria.TextArea rows={rows} {...shared} /> : <Aria.Input {...shared} />}
      {hint && <Aria.Text slot="description">{hint}</Aria.Text>}
      <Aria.FieldError className="fault" />
    </Aria.TextField>
  );
}
