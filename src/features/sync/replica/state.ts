import { REPLICA_RECORD } from "../../../core/privacy/viewer.ts";
import type { Reader, Writer } from "../../../store/port.ts";
import type { Grant } from "../access/grant.ts";

export interface LightState {
  /** The server's revision up to which its lessons are copied. */
  revision: number;
  /** The revision here up to which every lesson is the server's. */
  matched: number;
  /** Until the end of the server's log has been reached. */
  isNew: boolean;
  /** The day, and roughly how many runs the server had, when copying the lessons last began. */
  copiedFor?: string;
}

export const NEW_LIGHT_STATE: LightState = { revision: 0, matched: 0, isNew: true };

export interface ReplicaState {
  /** What the server last said that the token may do. Absent until it has been reached. */
  grant?: Grant;
  /** The server's cursor. */
  pulled: string;
  /** The position here up to which the server has every fact. */
  pushed: number;
  /** Whose words the facts here hold. */
  wordsOf?: string;
  /** Set while the replica is light: it holds the server's lessons, and only the runs that it recorded or asked for. */
  light?: LightState;
}

export async function readReplicaState(reader: Reader): Promise<ReplicaState> {
  return (
    (await reader.records<ReplicaState>(REPLICA_RECORD, [REPLICA_RECORD])).get(REPLICA_RECORD) ?? {
      pulled: "",
      pushed: 0,
      light: NEW_LIGHT_STATE,
    }
  );
}

export async function updateReplicaState(
  writer: Writer,
  change: (before: ReplicaState) => Partial<ReplicaState>,
): Promise<void> {
  const before = await readReplicaState(writer);
  await writer.putRecords(REPLICA_RECORD, new Map([[REPLICA_RECORD, { ...before, ...change(before) }]]));
}

export async function hasUnsentFacts(reader: Reader): Promise<boolean> {
  return (await reader.log((await readReplicaState(reader)).pushed, 1)).length > 0;
}
