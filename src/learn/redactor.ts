import type { Settings } from "../settings/definitions.ts";
import { createRedactor, keepSecrets, type Redactor } from "./sanitise/redact.ts";

/** The redactor that the settings ask for, with any further patterns. It is built on first use. */
export function redactorFor(settings: Settings, more: string[] = []): Redactor {
  if (!settings["redact.enabled"]) return keepSecrets;
  let redact: Redactor | undefined;
  return (text) => {
    redact ??= createRedactor([...settings["redact.patterns"], ...more]);
    return redact(text);
  };
}
