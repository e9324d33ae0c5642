import { list, number, text } from "./setting.ts";

export const SERVER_SETTINGS = {
  token: text("The token for a bank that is a server's URL", undefined, { variable: "REASONINGBANK_TOKEN" }),
  "server.origins": list("Other web origins that may call `serve`, such as https://tools.example.com"),
  // Twice the largest run that a reader holds.
  "server.maxBodyMb": number("The largest request that `serve` takes, in megabytes", 32, [1, 256]),
  // A client that is busy without a pause makes about 50.
  "server.rate": number("Requests a second that `serve` takes from one token", 500, [1, 1_000_000]),
};
