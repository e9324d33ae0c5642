import type { Page } from "../port.ts";
import type { Value } from "./connection.ts";

/** Tests membership in a list that is bound as one JSON value, so a statement is the same for any length. */
export const IN_LIST = "IN (SELECT value FROM json_each(?))";

/** With a bare parameter here, SQLite plans the statement again each time that it is bound. */
export const LIMIT = "LIMIT +?";

/** A condition with its values. One whose filter was not given is `undefined` or `false`. */
export type Condition = [sql: string, ...values: Value[]] | undefined | false;

export function equalTo(column: string, value: string | undefined): Condition {
  return value !== undefined && [`${column} = ?`, value];
}

export function oneOf(column: string, values: readonly string[] | undefined): Condition {
  return values && [`${column} ${IN_LIST}`, JSON.stringify(values)];
}

/** A range rather than LIKE: it uses the index, and the prefix needs no escaping. */
export function startsWith(column: string, prefix: string | undefined): Condition {
  return prefix !== undefined && [`${column} >= ? AND ${column} < ?`, prefix, `${prefix}\u{10ffff}`];
}

/** A statement and its values, ready to be spread into a query. */
export function select(
  head: string,
  conditions: Condition[],
  order: string,
  page: Page = {},
): [string, ...Value[]] {
  const given = conditions.filter((condition) => !!condition);
  return [
    `${head} WHERE ${given.map(([sql]) => sql).join(" AND ")} ORDER BY ${order} ${LIMIT} OFFSET +?`,
    ...given.flatMap(([, ...values]) => values),
    page.limit ?? -1,
    page.offset ?? 0,
  ];
}
