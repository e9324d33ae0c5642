// A Vercel AI SDK agent that learns. A script stands in for the model, so it runs with no key.
import { generateText, stepCountIs, tool, wrapLanguageModel } from "ai";
import { MockLanguageModelV3 } from "ai/test";
import { openBank } from "reasoningbank";
import { experience } from "reasoningbank/ai";
import { z } from "zod";

// One lesson in ten is otherwise withheld at random, to measure its effect.
const bank = await openBank({ bank: ":memory:", project: "support", settings: { holdout: 0 } });

const getOrder = tool({
  description: "Look an order up",
  inputSchema: z.object({ id: z.string() }),
  async execute({ id }) {
    if (!/^ORD-\d+$/.test(id)) throw new Error("Invalid id: expected the form ORD-1234");
    return `${id} has shipped`;
  },
});

// The three lines. Put your own model in place of `scriptedModel()`.
const learning = experience(bank, { guard: true });
const model = wrapLanguageModel({ model: scriptedModel(), middleware: learning.middleware });
const tools = learning.tools({ get_order: getOrder });

for (const prompt of ["Where is order 1041?", "Has 2207 left the warehouse?", "Track 3310 for me."]) {
  const { text } = await generateText({ model, tools, prompt, stopWhen: stepCountIs(5) });
  console.log(`${prompt} ${text}`);
}

await learning.settled();
const { runs, errors, repeatsAvoided } = await bank.stats();
console.log({ runs, errors, repeatsAvoided });
await bank.close();

/** Passes the number as the customer gave it, until something in its prompt shows the right form. */
function scriptedModel() {
  const usage = { inputTokens: {}, outputTokens: {} };
  const reply = (unified, part) => ({ content: [part], finishReason: { unified }, usage, warnings: [] });
  return new MockLanguageModelV3({
    async doGenerate({ prompt }) {
      const result = prompt.at(-1).content[0].output;
      if (result?.type === "text") return reply("stop", { type: "text", text: result.value });
      const [number] = prompt[0].content[0].text.match(/\d+/);
      const input = JSON.stringify({
        id: JSON.stringify(prompt).includes("ORD-") ? `ORD-${number}` : number,
      });
      return reply("tool-calls", {
        type: "tool-call",
        toolCallId: crypto.randomUUID(),
        toolName: "get_order",
        input,
      });
    },
  });
}
