/** What a distiller noted of one run, with the run's particulars. */
export interface Observation<Data = unknown> {
  run: string;
  taskId: string;
  project: string;
  /** When the run started, or 0 where its source does not say. */
  at: number;
  data: Data;
}
