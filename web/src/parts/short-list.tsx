import { type ReactNode, useState } from "react";
import { Button } from "./controls.tsx";

/** A list that shows its first few rows until it is asked for more. */
export function ShortList<Item>({
  label,
  items,
  shown = 5,
  children,
}: {
  label: string;
  items: Item[];
  shown?: number;
  children(item: Item): ReactNode;
}) {
  const [all, setAll] = useState(false);
  // A button in the place of one row would save nothing.
  const isShort = items.length <= shown + 1;
  return (
    <>
      <ul className="rows boxed" aria-label={label}>
        {items.slice(0, all || isShort ? undefined : shown).map((item) => (
          <li key={JSON.stringify(item)}>{children(item)}</li>
        ))}
      </ul>
      {!isShort && (
        <Button tone="quiet" onPress={() => setAll(!all)}>
          {all ? "Show fewer" : `Show ${items.length - shown} more`}
        </Button>
      )}
    </>
  );
}
