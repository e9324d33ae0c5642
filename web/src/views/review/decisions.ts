import { useRef, useState } from "react";
import { asSeen, type Decided, isRefusal, type LessonAction, sendLessonAction } from "../../api/edits.ts";
import { queryClient, refresh } from "../../api/queries.ts";
import type { ReviewItem } from "../../api/types.ts";
import { ignoreRepeatedClick } from "../../clicks.ts";
import { toast, toastError } from "../../parts/toast.tsx";

interface Made extends Decided {
  lesson: string;
  message: string;
}

const rereadQueue = () => queryClient.invalidateQueries({ queryKey: ["review"] });

/**
 * Decisions, which may come faster than the server answers. A decided lesson leaves the queue at once, and the
 * requests go out one at a time, so that an undo never overtakes what it undoes.
 */
export function useDecisions(onUndone: (id: string) => void) {
  const [decided, setDecided] = useState<ReviewItem[]>([]);
  const [undoable, setUndoable] = useState(0);
  const made = useRef<Made[]>([]);
  const queue = useRef(Promise.resolve());
  const failures = useRef(0);

  const enqueue = (work: () => Promise<void>) => {
    ignoreRepeatedClick();
    queue.current = queue.current
      .then(work)
      .catch(toastError)
      .then(() => setUndoable(made.current.length));
    return queue.current;
  };

  /** Default: the latest. */
  const undo = (chosen?: Made): Promise<void> => {
    const failedBefore = failures.current;
    return enqueue(async () => {
      const last = chosen ?? made.current.at(-1);
      // After a failure that the user has not seen, this would undo another decision than they meant.
      if (!last || failures.current !== failedBefore) return;
      const drop = () => {
        made.current = made.current.filter((other) => other !== last);
      };
      try {
        await last.undo();
      } catch (error) {
        failures.current++;
        if (isRefusal(error)) drop();
        return toastError(error, isRefusal(error) ? undefined : () => undo(last));
      }
      drop();
      await rereadQueue();
      setDecided((items) => items.filter(({ lesson }) => lesson.id !== last.lesson));
      toast(`Undone. ${last.message}`);
      onUndone(last.lesson);
      void refresh();
    });
  };

  /** Makes a decision the one that is undone next. */
  const remember = async (lesson: string, message: string, decision: Decided) => {
    const latest = { ...decision, lesson, message };
    made.current.push(latest);
    setUndoable(made.current.length);
    toast(message, () => undo(latest));
    // Awaited in turn, or the next decision's refetch would cancel this one, and the lesson would flash back.
    await rereadQueue();
  };

  const decide = async (item: ReviewItem, action: LessonAction, message: string) => {
    const { lesson, other } = item;
    setDecided((items) => [...items, item]);
    await enqueue(async () => {
      const body = action === "merge" && other ? { into: other.id, seenInto: asSeen(other) } : {};
      const decision = await sendLessonAction(lesson, action, body).catch((error) => {
        failures.current++;
        void rereadQueue();
        throw error;
      });
      await remember(lesson.id, message, decision);
    });
    setDecided((items) => items.filter((one) => one !== item));
    void queryClient.invalidateQueries({ predicate: ({ queryKey }) => queryKey[0] !== "review" });
  };

  return { decided, decide, remember, undo: () => undo(), canUndo: undoable > 0 };
}
