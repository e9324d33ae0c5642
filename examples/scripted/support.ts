// A support agent with structured tools, recorded in the product's own format.
import type { RecordedRun, Step } from "../../src/model/run.ts";
import type { Workspace } from "./workspace.ts";

const TOOLS = `const [tool, json] = process.argv.slice(2);
const input = JSON.parse(json);
const orders = { "ORD-1042": "shipped", "ORD-2210": "delivered", "ORD-3187": "pending", "ORD-4459": "delivered" };
if (!Object.hasOwn(orders, input.order_id)) {
  console.log("Order not found");
  process.exit(1);
}
const changed = { refund_order: "refunded", cancel_order: "cancelled" }[tool];
console.log(JSON.stringify({ order_id: input.order_id, status: changed ?? orders[input.order_id] }));
`;

const TICKETS = [
  { order: "1042", task: "Where is my parcel? The order number is 1042" },
  {
    order: "2210",
    task: "The mug in order 2210 arrived broken, and I would like my money back",
    next: "refund_order",
  },
  { order: "3187", task: "Please cancel 3187, I chose the wrong size", next: "cancel_order" },
  { order: "4459", task: "I was charged twice for 4459", next: "refund_order" },
];

export function supportHistory(workspace: Workspace): RecordedRun[] {
  workspace.write("support", { "tools.js": TOOLS });
  function call(tool: string, order: string): Step {
    const input = { order_id: order };
    const { output, exitCode } = workspace.run("support", `node tools.js ${tool} '${JSON.stringify(input)}'`);
    return exitCode === 0 ? { tool, input, output } : { tool, input, error: output };
  }
  return TICKETS.map(({ order, task, next }, index) => ({
    id: `ticket-${index + 1}`,
    task,
    project: "support",
    agent: "scripted",
    startedAt: Date.UTC(2026, 11, 4 + index * 2, 14),
    steps: [
      call("get_order", order),
      call("get_order", `ORD-${order}`),
      ...(next ? [call(next, `ORD-${order}`)] : []),
    ],
    outcome: { success: true },
  }));
}
