import {
  acceptLesson,
  addLessons,
  editLesson,
  enforceLesson,
  getLesson,
  getLessonHistory,
  listLessonExposures,
  listLessons,
  listWaitingLessons,
  mergeLessons,
  pinLesson,
  recordLessonFeedback,
  rejectLesson,
  restoreLesson,
  retireLesson,
  rollbackLesson,
  shareLesson,
  unenforceLesson,
  unpinLesson,
  unshareLesson,
} from "../core/lessons/operations.ts";
import { getRuleSources } from "../core/lessons/sources.ts";
import { undoDecision } from "../core/lessons/undo.ts";

/** The methods of `bank.lessons`. */
export const lessonOperations = {
  /**
   * Lessons in key order: all of them, unless the query filters or sets a `limit`.
   *
   * @example
   * const fixes = await bank.lessons.list({ kind: "fix", status: "active" });
   */
  list: listLessons,

  /**
   * The lessons that await review, or have a new version that does. Rules come first, the likeliest at the top,
   * and then the best supported.
   *
   * @example
   * for (const lesson of await bank.lessons.waiting()) console.log(lesson.key, lesson.statusReason);
   */
  waiting: listWaitingLessons,

  /**
   * One lesson, by its key, its id or the start of its id. Throws `not_found` or `ambiguous`. Every other
   * method takes a lesson's name in the same way.
   *
   * @example
   * const lesson = await bank.lessons.get("strategy/use-pnpm");
   */
  get: getLesson,

  /**
   * The dated messages behind a rule, the rules before and after it, what the instruction files say of it, and
   * how often its check would have turned an agent back. Any other lesson has none.
   *
   * @example
   * const { messages } = await bank.lessons.sources("strategy/use-pnpm");
   */
  sources: getRuleSources,

  /**
   * A lesson's versions, oldest first, each with how the runs that were shown it went.
   *
   * @example
   * const versions = await bank.lessons.history("strategy/use-pnpm");
   */
  history: getLessonHistory,

  /**
   * The latest runs that were shown a lesson, or from which it was withheld, newest first. Default limit: 20.
   *
   * @example
   * const latest = await bank.lessons.exposures("strategy/use-pnpm", { limit: 5 });
   */
  exposures: listLessonExposures,

  /**
   * Adds one lesson or several. If any is invalid, none is added. One that names no `project` goes to
   * the bank's, or outside any repository to all. Adding the same lesson again changes nothing. Changed text is
   * a new version only under the lesson's `key`.
   *
   * @example
   * const { ids } = await bank.lessons.add({
   *   title: "Use pnpm",
   *   when: "Installing dependencies",
   *   content: "Run `pnpm install`, because npm ignores the lock file.",
   * });
   */
  add: addLessons,

  /**
   * Writes a new version of a lesson, with the given fields changed. A proposal stays one until it is accepted.
   *
   * @example
   * await bank.lessons.edit("strategy/use-pnpm", { content: "Run `pnpm install --frozen-lockfile`." });
   */
  edit: editLesson,

  /**
   * Records whether a lesson helped, and whether it was followed. A run has one vote on each lesson.
   *
   * @example
   * await bank.lessons.feedback("strategy/use-pnpm", { helpful: true, followed: true });
   */
  feedback: recordLessonFeedback,

  /**
   * Activates a proposed lesson, or puts its waiting version to use.
   *
   * @example
   * await bank.lessons.accept("strategy/use-pnpm");
   */
  accept: acceptLesson,

  /**
   * Rejects a lesson, so that it is not proposed again. If it has a waiting version, only that is rejected.
   *
   * @example
   * await bank.lessons.reject("strategy/use-pnpm", "We use npm.");
   */
  reject: rejectLesson,

  /**
   * Stops a lesson from being recalled, until it is restored.
   *
   * @example
   * await bank.lessons.retire("strategy/use-pnpm", "We moved to npm.");
   */
  retire: retireLesson,

  /**
   * Undoes a retirement, a rejection or a merge. A proposal that nobody accepted is proposed again.
   *
   * @example
   * await bank.lessons.restore("strategy/use-pnpm");
   */
  restore: restoreLesson,

  /**
   * Puts an earlier version to use, until the next edit. Default: the one before the version in use.
   *
   * @example
   * await bank.lessons.rollback("strategy/use-pnpm", 1);
   */
  rollback: rollbackLesson,

  /**
   * Keeps a lesson from fading, from being withheld, and from being changed or retired by evidence.
   *
   * @example
   * await bank.lessons.pin("strategy/use-pnpm");
   */
  pin: pinLesson,

  /**
   * Undoes `pin`.
   *
   * @example
   * await bank.lessons.unpin("strategy/use-pnpm");
   */
  unpin: unpinLesson,

  /**
   * Agrees to a rule's check: a call or a stop of your coding agents that breaks it is turned back once. If the
   * check is changed, it needs agreeing to again.
   *
   * @example
   * await bank.lessons.add({ kind: "rule", key: "rule/main", title: "Not on main", content: "Never push to main." });
   * await bank.lessons.enforce("rule/main");
   */
  enforce: enforceLesson,

  /**
   * Switches a rule's check off for you, even when the setting `hooks.checks` has switched all on.
   *
   * @example
   * await bank.lessons.add({ kind: "rule", key: "rule/main", title: "Not on main", content: "Never push to main." });
   * await bank.lessons.unenforce("rule/main");
   */
  unenforce: unenforceLesson,

  /**
   * Makes a lesson apply in every project. A rule of yours also goes to the team, under your name. With
   * `inProject`, it goes to the team and stays in its project.
   *
   * @example
   * await bank.lessons.share("strategy/use-pnpm");
   */
  share: shareLesson,

  /**
   * Undoes `share`.
   *
   * @example
   * await bank.lessons.unshare("strategy/use-pnpm");
   */
  unshare: unshareLesson,

  /**
   * Supersedes the first lesson by the second, which gains its evidence and triggers. Returns the second.
   * It must hold wherever the first did.
   *
   * @example
   * await bank.lessons.merge("strategy/prefer-pnpm", "strategy/use-pnpm");
   */
  merge: mergeLessons,

  /**
   * Takes back one of your decisions whole: the one named by `decision`, or else the latest that is not an edit.
   * Throws `conflict` if the lesson has been edited or decided on since. Returns the lesson, if it is still there.
   *
   * @example
   * const decision = crypto.randomUUID();
   * await bank.lessons.edit("strategy/use-pnpm", { title: "Use pnpm 10" }, { decision });
   * await bank.lessons.undo("strategy/use-pnpm", { decision });
   */
  undo: undoDecision,
};
