// Another process: it adds the points FROM to TO to a bank, and prints a line as it indexes them.
import { openSqlite } from "../../src/store/sqlite/index.ts";
import { putPoints, SPACE } from "./vector-points.ts";

const [path = "", from, to] = process.argv.slice(2);
const store = await openSqlite(path);
const space = store.namespace("default");
await putPoints(space, Number(from), Number(to));
await space.indexVectors(SPACE, { onProgress: (done) => console.log(done) });
await store.close();
