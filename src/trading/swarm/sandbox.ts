/** What a sandbox tells its coordinator. */
export interface SandboxEvents {
  /** Some of the agent's standard output, cut anywhere. */
  onOutput(text: string): void;
  onErrorOutput(text: string): void;
  /** The agent's process is gone, for whatever reason. */
  onExit(how: string): void;
}

/** One agent's process, in a working folder of its own. */
export interface Sandbox {
  /** Writes to its standard input. */
  send(text: string): Promise<void>;
  /** Ends the process and removes all that it stored. It is called once, whether or not the agent has crashed. */
  stop(): Promise<void>;
}

/** Where agents run. */
export interface Sandboxes {
  /** Whether they are on another machine, from which a loopback address cannot be reached. */
  remote: boolean;
  /** Runs `dist/trading-agent.js` of this package under Node. When it fails, it leaves nothing behind. */
  start(name: string, events: SandboxEvents): Promise<Sandbox>;
}
