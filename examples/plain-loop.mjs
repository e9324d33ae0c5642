// An agent loop of your own, with recall, recording and learning. A script stands in for the model.
import { openBank } from "reasoningbank";

// One lesson in ten is otherwise withheld at random, to measure its effect.
const bank = await openBank({ bank: ":memory:", project: "support", settings: { holdout: 0 } });

function getOrder({ id }) {
  if (!/^ORD-\d+$/.test(id)) throw new Error("Invalid id: expected the form ORD-1234");
  return `${id} has shipped`;
}

/** Writes the id as the customer gave it, until an error or a warning has told it better. */
const nextCall = (number, told) => ({ tool: "get_order", input: { id: told ? `ORD-${number}` : number } });

async function handle(task, number) {
  const run = await bank.start({ task });
  let [told, failed] = [false, 0];
  for (;;) {
    const call = nextCall(number, told);
    const warning = await bank.check(call, { run });
    if (warning.text) {
      console.log(warning.text);
      told = true;
      continue;
    }
    try {
      await run.step({ ...call, output: getOrder(call.input) });
      break;
    } catch (error) {
      await run.step({ ...call, error: error.message });
      const fix = await run.recall({ error: error.message, tool: call.tool, command: call.input });
      if (fix.text) console.log(fix.text);
      told = true;
      failed++;
    }
  }
  await run.finish({ success: true });
  console.log(`${task} Failed calls: ${failed}`);
}

await handle("Where is order 1041?", "1041");
await handle("Has 2207 left the warehouse?", "2207");
await handle("Track 3310 for me.", "3310");

const { warnings, repeatsAvoided } = await bank.stats();
console.log({ warnings, repeatsAvoided });
await bank.close();
