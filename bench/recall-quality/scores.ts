/** Shares of yes among answers, by row and column. */
export class Scores {
  readonly #rows = new Map<string, Map<string, boolean[]>>();

  add(row: string, column: string, yes: boolean): void {
    const cells = this.#rows.get(row) ?? new Map<string, boolean[]>();
    const answers = cells.get(column) ?? [];
    answers.push(yes);
    this.#rows.set(row, cells.set(column, answers));
  }

  /** A Markdown table, with the last row's number of questions in each heading. */
  table(columns: string[]): string {
    const last = [...this.#rows.values()].at(-1);
    const share = (answers: boolean[] = []) =>
      `${((100 * answers.filter(Boolean).length) / answers.length).toFixed(1)}%`;
    const lines = [
      ["", ...columns.map((column) => `${column} (${last?.get(column)?.length ?? 0})`)],
      ["---", ...columns.map(() => "---")],
      ...[...this.#rows].map(([row, cells]) => [row, ...columns.map((column) => share(cells.get(column)))]),
    ];
    return lines.map((cells) => `| ${cells.join(" | ")} |`).join("\n");
  }
}
