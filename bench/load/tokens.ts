import type { Context } from "../../src/core/context.ts";
import { createToken } from "../../src/features/sync/access/tokens.ts";
import { isPostgresUrl } from "../../src/settings/bank-address.ts";
import { openPostgres } from "../../src/store/postgres/index.ts";
import { POSTGRES_MIGRATIONS } from "../../src/store/postgres/migrations.ts";
import { openSqlite } from "../../src/store/sqlite/index.ts";
import { SQLITE_MIGRATIONS } from "../../src/store/sqlite/migrations.ts";
import type { Migration } from "../../src/store/tables/migrations.ts";

const released = (all: Migration[]) =>
  all.slice(
    0,
    all.findIndex(({ name }) => name === "listing"),
  );

/** Creates a bank in the schema of release 0.1.0, which both builds can open, and a token for each client. */
export async function createBankWithTokens(bank: string, count: number): Promise<string[]> {
  const store = isPostgresUrl(bank)
    ? await openPostgres(bank, { migrations: released(POSTGRES_MIGRATIONS) })
    : await openSqlite(bank, { migrations: released(SQLITE_MIGRATIONS) });
  const context = { store, now: Date.now, redact: (text: string) => text } as Context;
  const tokens: string[] = [];
  for (let n = 0; n < count; n++)
    tokens.push(
      (await createToken(context, { name: `client-${n}`, scope: "write", namespaces: ["load"] })).secret,
    );
  await store.close();
  return tokens;
}
