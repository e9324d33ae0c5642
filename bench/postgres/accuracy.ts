import { openPostgres } from "../../src/store/postgres/index.ts";
import type { Corpus } from "../recall-speed/corpus.ts";
import { sql } from "./seed.ts";

/** As many as recall asks for. */
const NEAREST = 8;
const QUESTIONS = 40;

/** The share of the truly nearest lessons that the index finds, in the largest project. */
export async function indexAccuracy(url: string, corpus: Corpus) {
  const [shard] = await sql(url, "SELECT * FROM vector_shards ORDER BY live DESC LIMIT 1");
  const store = await openPostgres(url);
  const namespace = store.namespace(shard.namespace);
  let found = 0;
  for (const vector of corpus.questions.slice(0, QUESTIONS).map(corpus.vectorOf)) {
    const hits = await namespace.nearest(shard.space, vector, { projects: [shard.project], limit: NEAREST });
    const exact = await sql(
      url,
      `SELECT id FROM vectors WHERE shard = ${shard.number} GROUP BY id ORDER BY min(vector <#> '[${vector}]') LIMIT ${NEAREST}`,
    );
    found += exact.filter(({ id }) => hits.some((hit) => hit.id === id)).length;
  }
  await store.close();
  return { "vectors in the largest project": shard.live, "nearest found": found / (NEAREST * QUESTIONS) };
}
