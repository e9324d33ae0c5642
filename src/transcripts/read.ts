import { pluralise } from "../analysis/text/format.ts";
import { errorMessage } from "../model/error.ts";
import { isObject } from "../model/json.ts";
import { clip } from "../model/text.ts";
import { AGENTS } from "./agents/index.ts";
import { atifFormat } from "./atif.ts";
import { asString, type Fields } from "./builder/fields.ts";
import type { ReadResult, RecordReader, TranscriptFormat } from "./builder/format.ts";
import { isChatMessage } from "./chat/message.ts";
import type { JsonRecord } from "./io/json-records.ts";
import { messageListFormat } from "./messages.ts";
import { miniSweAgentFormat } from "./mini-swe-agent.ts";
import { isOtlpFile, readOtlpRecords } from "./otel/file.ts";
import { otelFormat } from "./otel/runs.ts";
import { openRecords } from "./records.ts";
import { tauFormat } from "./tau.ts";

const nativeFormat: TranscriptFormat = {
  emptyReason: "it holds no run",
  companions: () => [],
  recognises: (record) => "steps" in record || "task" in record,
  open: () => ({
    // Its schemas take longer to load than most transcripts take to read.
    read: async (record) => [{ type: "run", run: (await import("./native.ts")).parseRunRecord(record) }],
  }),
};

/** Every format, from the most specific to the most general: the first that recognises a record reads it. */
async function loadFormats(): Promise<TranscriptFormat[]> {
  const agentFormats = await Promise.all(
    Object.values(AGENTS).flatMap(({ history }) => history?.loadFormat() ?? []),
  );
  return [
    ...agentFormats,
    otelFormat,
    atifFormat,
    miniSweAgentFormat,
    tauFormat,
    messageListFormat,
    nativeFormat,
  ];
}

let formats: Promise<TranscriptFormat[]> | undefined;

/** A file that starts with this many unreadable records is not a transcript, so the rest is not read. */
const MAX_LEADING_FAULTS = 1000;
/** Further kinds of error in one file are only counted. */
const MAX_REASONS = 5;
const UNKNOWN_FORMAT = "it is in none of the formats in docs/your-own-agent.md#file-formats";

/** Takes the other files on which a file's runs depend, or nothing if they are unknown or the reading broke off. */
type OnEnd = (companions?: string[]) => void;

/** Reads the runs in one file, or on stdin for "-", in any format. A bad file yields a reason and never throws. */
export async function* readRuns(path: string, onEnd?: OnEnd): AsyncGenerator<ReadResult> {
  for await (const result of readRecords(path, await openRecords(path), onEnd)) {
    if (result.type === "skipped" && (await isOtlpFile(path)))
      yield* readRecords(path, readOtlpRecords(path), onEnd);
    else yield result;
  }
}

/** Reads records that are not the user's own. The native format is left out, since a run in it can claim anything. */
export const readTranscriptRecords = (name: string, records: AsyncIterable<JsonRecord>) =>
  readRecords(name, records, undefined, nativeFormat);

async function* readRecords(
  path: string,
  records: AsyncIterable<JsonRecord>,
  onEnd?: OnEnd,
  except?: TranscriptFormat,
): AsyncGenerator<ReadResult> {
  formats ??= loadFormats();
  const file = new RunFileReader(
    path,
    (await formats).filter((format) => format !== except),
  );
  let stopped: string | undefined;
  try {
    for await (const record of records) {
      yield* file.read(record);
      if (file.shouldGiveUp) break;
    }
  } catch (error) {
    stopped = errorMessage(error);
  }
  onEnd?.(stopped === undefined ? file.companions() : undefined);
  yield* file.end(stopped);
}

const describeFault = (error: unknown) =>
  error instanceof RangeError ? "it is nested too deeply" : errorMessage(error);

/** Hands each record of one file to the reader of its format, and collects the errors. */
class RunFileReader {
  #path: string;
  #formats: TranscriptFormat[];
  #readers = new Map<TranscriptFormat, RecordReader>();
  #faults = new Map<string, { place: string | undefined; count: number }>();
  #faultCount = 0;
  #runs = 0;

  constructor(path: string, formats: TranscriptFormat[]) {
    this.#formats = formats;
    this.#path = path;
  }

  get shouldGiveUp(): boolean {
    return this.#readers.size === 0 && this.#faultCount >= MAX_LEADING_FAULTS;
  }

  companions(): string[] | undefined {
    const lists = [...this.#readers.keys()].map((format) => format.companions?.(this.#path));
    return lists.length > 0 && lists.every((list) => list !== undefined) ? lists.flat() : undefined;
  }

  async *read(record: JsonRecord): AsyncGenerator<ReadResult> {
    const line = record.line === undefined ? undefined : `line ${record.line}`;
    if ("fault" in record) return this.#addFault(record.fault, line);
    const { value } = record;
    const items = Array.isArray(value)
      ? value.some((item) => isChatMessage(item) && !isObject(item.message))
        ? [{ messages: value }]
        : value
      : [value];
    for (const [index, item] of items.entries()) {
      const place = items === value ? `item ${index + 1}` : line;
      try {
        const reader = isObject(item) ? this.#readerFor(item) : undefined;
        if (!reader) this.#addFault(this.#whyUnknown(item), place);
        else for (const result of await reader.read(item)) yield this.#countRun(result);
      } catch (error) {
        this.#addFault(describeFault(error), place);
      }
    }
  }

  *end(stopped: string | undefined): Generator<ReadResult> {
    for (const reader of this.#readers.values()) {
      try {
        for (const result of reader.end?.() ?? []) yield this.#countRun(result);
      } catch (error) {
        stopped ??= describeFault(error);
      }
    }
    const reasons = this.#reasons();
    if (this.#runs > 0) {
      if (stopped) reasons.push(`only its start was read: ${stopped}`);
      for (const reason of reasons) yield { type: "warning", reason };
    } else yield { type: "skipped", reason: stopped ?? this.#whyNoRun(reasons) };
  }

  #whyNoRun(reasons: string[]): string {
    const [format] = this.#readers.keys();
    if (format && format !== nativeFormat) return [format.emptyReason, ...reasons].join("; ");
    const [first] = this.#faults.keys();
    if (first === undefined) return "it is empty";
    if (first === "it is not a JSON record") return "it is not JSON or JSON Lines";
    return first === UNKNOWN_FORMAT ? first : reasons.join("; ");
  }

  #reasons(): string[] {
    return [...this.#faults].map(([fault, { place, count }]) => {
      if (place === undefined) return fault;
      return `${place}${count > 1 ? ` and ${pluralise(count - 1, "other")}` : ""} left out: ${fault}`;
    });
  }

  #readerFor(record: Fields): RecordReader | undefined {
    const format = this.#formats.find((candidate) => candidate.recognises(record));
    if (!format) return [...this.#readers.values()].find((reader) => reader.accepts?.(record));
    if (!this.#readers.has(format)) this.#readers.set(format, format.open(this.#path));
    return this.#readers.get(format);
  }

  #whyUnknown(item: unknown): string {
    const type = isObject(item) && this.#readers.size > 0 ? asString(item.type) : undefined;
    return type && /^[\w.:-]+$/.test(type)
      ? `the record type "${clip(type, 40)}" is unknown`
      : UNKNOWN_FORMAT;
  }

  #addFault(fault: string, place: string | undefined): void {
    const key =
      this.#faults.has(fault) || this.#faults.size < MAX_REASONS ? fault : "there are further faults";
    const noted = this.#faults.get(key) ?? { place, count: 0 };
    this.#faults.set(key, { ...noted, count: noted.count + 1 });
    this.#faultCount++;
  }

  #countRun(result: ReadResult): ReadResult {
    if (result.type === "run") this.#runs++;
    return result;
  }
}
