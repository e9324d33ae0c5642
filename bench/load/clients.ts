import { randomUUID } from "node:crypto";
import { Agent, request } from "node:http";
import { setTimeout as pause } from "node:timers/promises";
import type { Lesson } from "../../src/model/lesson.ts";

const MAX_RETRIES = 30;
const TOOLS = 50;
const PROJECTS = 7;
const POLL_MS = 20;

const agent = new Agent({ keepAlive: true });

export function send(url: string, token: string, body?: object, key = "") {
  const headers = { Authorization: `Bearer ${token}`, "Idempotency-Key": key };
  return new Promise<{ status: number; text: string }>((resolve, reject) => {
    request(url, { method: body ? "POST" : "GET", headers, agent }, (response) => {
      let text = "";
      response
        .setEncoding("utf8")
        .on("data", (part) => {
          text += part;
        })
        .on("end", () => resolve({ status: response.statusCode ?? 0, text }))
        .on("error", reject);
    })
      .on("error", reject)
      .end(body && JSON.stringify(body));
  });
}

/** A tool's name without digits, which an error's signature would mask. */
const toolName = (n: number) =>
  `lint${n.toString(26).replace(/\d/g, (digit) => "qrstuvwxyz"[Number(digit)] ?? "")}`;

/** An agent fails for want of a tool, installs it, and succeeds. */
export const stepsWith = (tool: string) => [
  { tool: "bash", input: `${tool} src`, output: `sh: 1: ${tool}: not found`, exitCode: 127 },
  { tool: "bash", input: `npm install ${tool}`, output: "added 12 packages", exitCode: 0 },
  { tool: "bash", input: `${tool} src`, output: "12 passed", exitCode: 0 },
];

/** A run that lacks a tool which no other run does, and a test of whether some lessons rest on it. */
export function novelRun(n: number) {
  const id = toolName(n);
  const isTold = (lessons: Lesson[] = []) =>
    lessons.some(({ evidence }) => evidence.some(({ run }) => run === id));
  return { id, steps: stepsWith(id), isTold };
}

/** Clients of one server, and all that they saw. */
export class Clients {
  /** How long each request took, by its kind. */
  readonly times = new Map<string, number[]>();
  /** From sending a run's finish until another client recalled its lesson. */
  readonly lessonTimes: number[] = [];
  /** What the server has acknowledged of each run. */
  readonly acknowledged = new Map<string, { steps: number; finished: boolean }>();
  readonly errors: string[] = [];
  retries = 0;
  isStopped = false;
  readonly #url: string;

  constructor(url: string) {
    this.#url = url;
  }

  /** Records runs without pause, until stopped. */
  record(token: string, index: number, project?: string): Promise<void> {
    return this.#repeat(async (n) => {
      const id = `${index}-${n}`;
      await this.#work(
        token,
        id,
        stepsWith(`checker${(index + n) % TOOLS}`),
        project ?? `shop-${(index + n) % PROJECTS}`,
      );
      await this.#finish(token, id);
    });
  }

  /** Records runs that each meet a new error, and has another client ask until it is told that run's lesson. */
  teach(teacher: string, learner: string, index: number): Promise<void> {
    return this.#repeat(async (n) => {
      const { id, steps, isTold } = novelRun((index + 1) * 10_000 + n);
      // A lesson cites only a dozen runs, so in a project of many clients it might never be seen to cite this one.
      const project = `taught-${index}`;
      await this.#work(teacher, id, steps, project);
      const sent = performance.now();
      await this.#finish(teacher, id);
      const question = { error: steps[0]?.output, project };
      const ask = async () => JSON.parse((await send(`${this.#url}/v1/recall`, learner, question)).text);
      try {
        while (!isTold((await ask()).lessons)) await pause(POLL_MS);
      } finally {
        // One that has not come by the end counts with the time that it has taken so far.
        this.lessonTimes.push(performance.now() - sent);
      }
    });
  }

  async #repeat(work: (n: number) => Promise<void>): Promise<void> {
    for (let n = 0; !this.isStopped; n++) {
      await work(n).catch(async (error) => {
        if (!this.isStopped) this.errors.push(String(error));
        await pause(100);
      });
    }
  }

  /** One request, sent again under its key while the server says to try later. Its time includes those waits. */
  async #timed(name: string, token: string, path: string, body: object): Promise<void> {
    const [started, key] = [performance.now(), randomUUID()];
    let answer = await send(this.#url + path, token, body, key);
    let tries = 0;
    for (; answer.status === 503 && tries < MAX_RETRIES; tries++) {
      this.retries++;
      await pause(1000);
      answer = await send(this.#url + path, token, body, key);
    }
    const doneBefore = tries > 0 && answer.status === 409;
    if (answer.status !== 200 && !doneBefore) throw new Error(`${name}: ${answer.status} ${answer.text}`);
    const taken = this.times.get(name) ?? [];
    this.times.set(name, taken);
    taken.push(performance.now() - started);
  }

  /** A run up to its end: it starts, asks, fails, asks about the error, and mends it. */
  async #work(
    token: string,
    id: string,
    steps: ReturnType<typeof stepsWith>,
    project: string,
  ): Promise<void> {
    const [task, held] = [`Add route ${id}`, { steps: 0, finished: false }];
    await this.#timed("start", token, "/v1/runs", { id, task, project });
    this.acknowledged.set(id, held);
    await this.#timed("recall", token, "/v1/recall", { task, project });
    for (const step of steps) {
      await this.#timed("step", token, `/v1/runs/${id}/steps`, { step });
      held.steps++;
      if (step.exitCode)
        await this.#timed("recall in a run", token, `/v1/runs/${id}/recall`, { error: step.output });
    }
  }

  async #finish(token: string, id: string): Promise<void> {
    await this.#timed("finish", token, `/v1/runs/${id}/finish`, { success: true });
    this.acknowledged.set(id, { steps: stepsWith("").length, finished: true });
  }
}
