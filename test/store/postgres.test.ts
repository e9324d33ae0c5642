import { openPostgres } from "../../src/store/postgres/index.ts";
import { describeOnPostgres, scratchPostgres } from "../support/postgres.ts";
import { storeContract } from "./contract.ts";
import { searchContract } from "./search-contract.ts";
import { vectorContract } from "./vector-contract.ts";

const open = () => openPostgres(scratchPostgres());

describeOnPostgres("the store contract, on PostgreSQL", () => storeContract(open));
describeOnPostgres("the search contract, on PostgreSQL", () => searchContract(open));
describeOnPostgres("the vector contract, on PostgreSQL", () => vectorContract(open));
