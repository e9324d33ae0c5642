import type { UseQueryResult } from "@tanstack/react-query";
import { CircleAlert, type LucideIcon, SearchX } from "lucide-react";
import type { ReactNode } from "react";
import { hasStatus } from "../api/client.ts";
import { Button } from "./controls.tsx";
import { Prose } from "./text.tsx";

export function Loading() {
  return (
    <div className="loading" role="status" aria-label="Loading">
      <i />
      <i />
      <i />
    </div>
  );
}

export function Empty({
  icon: Icon,
  title,
  children,
}: {
  icon: LucideIcon;
  title: string;
  children?: ReactNode;
}) {
  return (
    <div className="empty">
      <Icon />
      <strong>{title}</strong>
      {children}
    </div>
  );
}

export function Failed({ error, retry }: { error: Error; retry(): unknown }) {
  const gone = hasStatus(error, 404);
  return (
    <div role="alert" className="failed">
      <Empty icon={gone ? SearchX : CircleAlert} title={gone ? "Not found" : "This could not be loaded"}>
        <p>
          <Prose text={error.message} />
        </p>
        {!gone && <Button onPress={() => retry()}>Try again</Button>}
      </Empty>
    </div>
  );
}

type Loadable<T> = Pick<UseQueryResult<T>, "data" | "error"> & { refetch(): unknown };

/** What a query read, or else its loading or error state. A lost connection leaves what was read on the screen. */
export function Loaded<T>({ query, children }: { query: Loadable<T>; children(data: T): ReactNode }) {
  const { data, error, refetch } = query;
  if (error && (data === undefined || !hasStatus(error, 0, 429, 503)))
    return <Failed error={error} retry={refetch} />;
  return data === undefined ? <Loading /> : children(data);
}
