import type { Fields } from "./fields.ts";
import type { ReadResult, RecordReader } from "./format.ts";

/**
 * A reader for a format in which a later record may change any earlier one. It holds a conversation's records until
 * the file ends or, in files that were joined end to end, until the next conversation's header.
 */
export function readWholeConversations(
  isHeader: (record: Fields) => boolean,
  convert: (records: Fields[]) => ReadResult[],
): RecordReader {
  const held: Fields[] = [];
  const end = () => (held.length > 0 ? convert(held.splice(0)) : []);
  return {
    read(record) {
      const ended = isHeader(record) ? end() : [];
      held.push(record);
      return ended;
    },
    end,
  };
}
