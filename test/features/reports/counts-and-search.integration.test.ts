import { describe } from "vitest";
import { scratchBankPath } from "../../support/bank.ts";
import { describeOnPostgres, scratchPostgres } from "../../support/postgres.ts";
import { testCountsAndSearch } from "./counts-and-search.ts";

describe("on SQLite", () => testCountsAndSearch(scratchBankPath));
describeOnPostgres("on PostgreSQL", () => testCountsAndSearch(scratchPostgres));
