import { lazy, Suspense } from "react";
import type PlotType from "./plot.tsx";
import type { ChartProps } from "./plot.tsx";
import { Loading } from "./states.tsx";

const Plot = lazy(() => import("./plot.tsx")) as typeof PlotType;

/** Lines over points. Its room is kept while the library loads, so that nothing below it jumps. */
export function Chart<Point>(props: ChartProps<Point>) {
  return (
    <div className="chart" style={{ height: props.height }}>
      <Suspense fallback={<Loading />}>
        <Plot {...props} />
      </Suspense>
    </div>
  );
}
