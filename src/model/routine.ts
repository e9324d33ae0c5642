export const WEEKDAYS = ["mon", "tue", "wed", "thu", "fri", "sat", "sun"] as const;
export type Weekday = (typeof WEEKDAYS)[number];

/** When and where a habit shows. All that are given must hold. */
export interface Conditions {
  /** Such as `09:00-11:00`. It may run past midnight. */
  timeWindow?: string;
  weekdays?: Weekday[];
  /** The IANA zone of the two above. Default: the user's. */
  timeZone?: string;
  /** A branch's name, in which `*` stands for anything. */
  branch?: string;
  /** A top folder in which files are changed. */
  folder?: string;
  /** The extension of files that are changed, such as `.sql`. */
  fileType?: string;
}

/** What a lesson knows of something that keeps working. */
export interface Routine {
  /** What it is for: `test`, `build`, `format`, `commit` and the like, or `workflow` or `habit`. */
  purpose: string;
  /** The commands or tools, in order. */
  calls: string[];
  conditions?: Conditions;
  /** How many separate times it was seen. */
  frequency?: number;
}

/** What conditions are tested against. */
export interface Circumstances {
  at: number;
  branch?: string;
  /** Changed files, relative to the working folder. */
  files?: string[];
}

export interface LocalTime {
  /** Such as `2026-03-09`. */
  day: string;
  weekday: Weekday;
  /** Since midnight. */
  minutes: number;
}

const clocks = new Map<string, Intl.DateTimeFormat>();

/** The time on the wall in `timeZone`, or in the user's own zone. It throws a RangeError for an unknown zone. */
export function localTime(at: number, timeZone?: string): LocalTime {
  const wall = new Date(timeZone ? wallClock(at, timeZone) : at - new Date(at).getTimezoneOffset() * 60_000);
  return {
    day: wall.toISOString().slice(0, 10),
    weekday: WEEKDAYS[(wall.getUTCDay() + 6) % 7] ?? "mon",
    minutes: wall.getUTCHours() * 60 + wall.getUTCMinutes(),
  };
}

function wallClock(at: number, timeZone: string): number {
  const fields = {
    year: "numeric",
    month: "numeric",
    day: "numeric",
    hour: "numeric",
    minute: "numeric",
  } as const;
  const clock =
    clocks.get(timeZone) ?? new Intl.DateTimeFormat("en-US", { ...fields, hourCycle: "h23", timeZone });
  clocks.set(timeZone, clock);
  const [month = 1, day, year = 1970, hour, minute] = clock.format(at).match(/\d+/g)?.map(Number) ?? [];
  return Date.UTC(year, month - 1, day, hour, minute);
}

/** The family of a branch: `fix/*` for `fix/cart`, and `release-*` for `release-2.1`. */
export function branchPattern(branch: string): string {
  return branch.replace(/(?<=\/).*|(?<=[a-zA-Z][-_])v?\d.*/, "*");
}

export function folderOf(path: string): string | undefined {
  return /^(?:\.\/)?([\w@][\w@.-]*)\//.exec(path)?.[1];
}

export function fileTypeOf(path: string): string | undefined {
  return /[^/](\.[a-zA-Z]\w{0,9})$/.exec(path)?.[1]?.toLowerCase();
}

export function conditionsHold(conditions: Conditions, { at, branch, files = [] }: Circumstances): boolean {
  const { timeWindow, weekdays, folder, fileType } = conditions;
  const now = localTime(at, conditions.timeZone);
  return (
    (!timeWindow || inWindow(now.minutes, timeWindow)) &&
    (!weekdays || weekdays.includes(now.weekday)) &&
    (!conditions.branch || (branch !== undefined && fitsPattern(branch, conditions.branch))) &&
    (!folder || files.some((path) => folderOf(path) === folder)) &&
    (!fileType || files.some((path) => fileTypeOf(path) === fileType))
  );
}

function inWindow(minutes: number, window: string): boolean {
  const [fromHour = 0, fromMinute = 0, toHour = 0, toMinute = 0] = window.match(/\d+/g)?.map(Number) ?? [];
  const [from, to] = [fromHour * 60 + fromMinute, toHour * 60 + toMinute];
  return from <= to ? minutes >= from && minutes < to : minutes >= from || minutes < to;
}

function fitsPattern(name: string, pattern: string): boolean {
  const [first = "", ...rest] = pattern.split("*");
  const last = rest.pop();
  if (last === undefined || !name.startsWith(first)) return name === pattern;
  let at = first.length;
  for (const part of rest) {
    const found = name.indexOf(part, at);
    if (found < 0) return false;
    at = found + part.length;
  }
  return name.slice(at).endsWith(last);
}
