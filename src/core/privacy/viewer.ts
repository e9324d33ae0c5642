import { userInfo } from "node:os";
import { LOCAL_USER, type Viewer } from "../../model/owner.ts";
import { isPostgresUrl, isServerUrl } from "../../settings/bank-address.ts";
import type { Settings } from "../../settings/definitions.ts";
import type { Namespace, Store, Writer } from "../../store/port.ts";
import { viewNamespace } from "./view.ts";

/** The record, and its collection, in which a replica keeps its cursors and what its token may do. */
export const REPLICA_RECORD = "replica";

interface TokenHolder {
  scope: string;
  contributor?: string;
  isLocalUser?: boolean;
}

function loginName(): string {
  try {
    return userInfo().username;
  } catch {
    // A container's user may have no entry in /etc/passwd.
    return "user";
  }
}

/** The person who opens a bank directly. */
function localViewer({ user = loginName() }: Pick<Settings, "user">): Viewer {
  return { name: user, owners: [LOCAL_USER, user], readsAllRuns: true };
}

/** The owners whose runs and lessons are a token's. */
export function ownersOfToken({ contributor, isLocalUser }: TokenHolder): string[] {
  return [
    ...(contributor === undefined ? [] : [contributor]),
    ...(contributor === undefined || isLocalUser ? [LOCAL_USER] : []),
  ];
}

/** The person who holds a token. A caller who needs none is the local user. */
export function tokenViewer(holder: TokenHolder, settings: Pick<Settings, "user">): Viewer {
  const { contributor, scope } = holder;
  if (contributor === undefined) return localViewer(settings);
  return { name: contributor, owners: ownersOfToken(holder), readsAllRuns: scope === "admin" };
}

/** A namespace as the person who opens it sees it. In a replica, that is whoever the server last said. */
export async function openAsViewer(
  store: Store,
  settings: Settings,
): Promise<{ viewer: Viewer; namespace: Namespace }> {
  const whole = store.namespace(settings.namespace);
  const [state] = isServerUrl(settings.bank)
    ? (await whole.records<{ grant?: TokenHolder }>(REPLICA_RECORD, [REPLICA_RECORD])).values()
    : [];
  const viewer = state?.grant ? tokenViewer(state.grant, settings) : localViewer(settings);
  return {
    viewer,
    namespace: viewNamespace(
      isPostgresUrl(settings.bank) ? signRuns(whole, viewer) : whole,
      viewer,
      isServerUrl(settings.bank),
    ),
  };
}

/** Has runs say who recorded them, for a database that several people open with no token to tell them apart. */
function signRuns(namespace: Namespace, { name }: Viewer): Namespace {
  const signing = (writer: Writer): Writer => ({
    ...writer,
    append: (drafts, now) =>
      writer.append(
        drafts.map((draft) =>
          draft.kind === "run" ? { ...draft, payload: { ...draft.payload, user: name } } : draft,
        ),
        now,
      ),
  });
  return { ...namespace, write: (work) => namespace.write((writer) => work(signing(writer))) };
}
