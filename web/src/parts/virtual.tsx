// Long lists draw only the rows that are in sight.
import { defaultRangeExtractor, useVirtualizer } from "@tanstack/react-virtual";
import { type ReactNode, useEffect, useId, useRef, useState, useSyncExternalStore } from "react";
import { useKeys } from "./keys.ts";

const NARROW = window.matchMedia("(max-width: 860px)");

function onResize(listener: () => void) {
  NARROW.addEventListener("change", listener);
  return () => NARROW.removeEventListener("change", listener);
}

export const useNarrow = () => useSyncExternalStore(onResize, () => NARROW.matches);

/** `kept` is a row that stays drawn wherever the list is scrolled to, since the focus is on it. */
function useRows(count: number, height: number, kept: number, initialOffset = 0) {
  const scroller = useRef<HTMLDivElement>(null);
  const rows = useVirtualizer({
    count,
    initialOffset,
    overscan: 8,
    getScrollElement: () => scroller.current,
    estimateSize: () => height,
    rangeExtractor(range) {
      const indexes = defaultRangeExtractor(range);
      return kept < 0 || kept >= count || indexes.includes(kept)
        ? indexes
        : [...indexes, kept].sort((a, b) => a - b);
    },
  });
  useEffect(() => rows.measure(), [rows, height]);
  const placed = (index: number) => ({
    className: "placed",
    style: { height, top: index * height },
    "aria-posinset": index + 1,
    "aria-setsize": count,
  });
  return { scroller, rows, placed };
}

/** How far each list was scrolled, so that going back returns to the same row. */
const offsets = new Map<string, number>();

interface LinkListProps {
  label: string;
  /** Tells this list's content from another's. Give it as `key` too. */
  name: string;
  count: number;
  /** A link, or nothing while the row is loading. */
  row(index: number): ReactNode;
  onRange(first: number, last: number): void;
}

/** Rows that each lead somewhere. J and K, or the arrows, move between them. */
export function LinkList({ label, name, count, row, onRange }: LinkListProps) {
  const [focused, setFocused] = useState(-1);
  const { scroller, rows, placed } = useRows(count, useNarrow() ? 64 : 44, focused, offsets.get(name));
  const { startIndex = 0, endIndex = 0 } = rows.range ?? {};
  useEffect(() => onRange(startIndex, endIndex), [onRange, startIndex, endIndex]);
  const move = (by: number) => {
    const next =
      focused >= startIndex - 1 && focused <= endIndex + 1 && focused >= 0 ? focused + by : startIndex;
    scroller.current?.querySelector<HTMLElement>(`[aria-posinset="${next + 1}"] a`)?.focus();
  };
  useKeys({ j: () => move(1), k: () => move(-1), ArrowDown: () => move(1), ArrowUp: () => move(-1) });
  return (
    <div
      ref={scroller}
      className="scroller"
      onScroll={(event) => offsets.set(name, event.currentTarget.scrollTop)}
    >
      <ul aria-label={label} style={{ height: rows.getTotalSize() }}>
        {rows.getVirtualItems().map(({ index }) => (
          <li key={index} {...placed(index)} onFocus={() => setFocused(index)}>
            {row(index) ?? <div className="row waiting" />}
          </li>
        ))}
      </ul>
    </div>
  );
}

interface PickListProps {
  label: string;
  count: number;
  height: number;
  picked: number;
  pick(index: number): void;
  row(index: number): ReactNode;
}

const PAGE_ROWS = 15;

/** Rows of which one is picked, and shown beside the list. */
export function PickList({ label, count, height, picked, pick, row }: PickListProps) {
  const id = useId();
  const { scroller, rows, placed } = useRows(count, height, picked);
  useEffect(() => {
    const { clientHeight = 0, scrollTop = 0 } = scroller.current ?? {};
    const far = Math.abs(picked * height - scrollTop - clientHeight / 2) > clientHeight / 2 + 2 * height;
    rows.scrollToIndex(picked, { align: far ? "center" : "auto" });
  }, [rows, scroller, picked, height]);
  const moveTo = (index: number) => pick(Math.min(count - 1, Math.max(0, index)));
  useKeys({ j: () => moveTo(picked + 1), k: () => moveTo(picked - 1) });
  const targets: Record<string, number> = {
    ArrowDown: picked + 1,
    ArrowUp: picked - 1,
    PageDown: picked + PAGE_ROWS,
    PageUp: picked - PAGE_ROWS,
    Home: 0,
    End: count - 1,
  };
  return (
    <div
      ref={scroller}
      className="scroller picks"
      role="listbox"
      aria-label={label}
      aria-activedescendant={`${id}-${picked}`}
      tabIndex={0}
      onKeyDown={(event) => {
        const target = targets[event.key];
        if (target === undefined) return;
        event.preventDefault();
        moveTo(target);
      }}
    >
      <div style={{ height: rows.getTotalSize() }}>
        {rows.getVirtualItems().map(({ index }) => (
          // biome-ignore lint/a11y/useFocusableInteractive lint/a11y/useKeyWithClickEvents: the list keeps the focus, and takes the keys.
          <div
            key={index}
            {...placed(index)}
            id={`${id}-${index}`}
            role="option"
            aria-selected={index === picked}
            onClick={() => pick(index)}
          >
            {row(index)}
          </div>
        ))}
      </div>
    </div>
  );
}
