import { BankError } from "../../model/error.ts";

const DEFAULT_SCHEMA = "reasoningbank";
/** The parameters that say which bank is meant. Others may hold secrets. */
const NAMING = ["host", "port", "schema"];

export function isPostgres(bank = ""): boolean {
  return /^postgres(ql)?:\/\//i.test(bank);
}

function parse(bank: string): URL {
  const url = URL.canParse(bank) ? new URL(bank) : undefined;
  // A bare / ? or # in a password ends the host early, and the rest of it would be shown as the database's name.
  if (url && !(url.pathname + url.search + url.hash).includes("@")) return url;
  throw new BankError(
    "invalid_setting",
    "The bank's PostgreSQL URL cannot be read. Write it as postgres://USER:PASSWORD@HOST:PORT/DATABASE, with any of / ? # @ % in the password percent-encoded.",
  );
}

/** The URL without its user, password and options: safe to show, and the same when a password changes. */
export function postgresLocation(bank: string): string {
  const { host, pathname, searchParams } = parse(bank);
  const named = NAMING.filter((name) => searchParams.has(name)).map(
    (name) => `${name}=${searchParams.get(name)}`,
  );
  return `postgres://${host}${pathname}${named.length > 0 ? `?${named.join("&")}` : ""}`;
}

/** The driver checks the certificate in these modes too, and warns on stderr unless the URL says so itself. */
export function driverUrl(bank: string): string {
  if (parse(bank).searchParams.get("uselibpqcompat") === "true") return bank;
  return bank.replace(/([?&]sslmode=)(?:prefer|require|verify-ca)(?=&|$)/, "$1verify-full");
}

/** The schema that holds the bank's tables. */
export function schemaOf(bank: string): string {
  const schema = parse(bank).searchParams.get("schema") ?? DEFAULT_SCHEMA;
  if (/^[a-z_][a-z\d_]{0,62}$/.test(schema)) return schema;
  throw new BankError(
    "invalid_setting",
    "The schema in the bank's PostgreSQL URL must be at most 63 lower-case letters, digits and underscores, and not begin with a digit.",
  );
}
