const HIDDEN = "***";

/** A setting's value as it may be shown: without a token, and without what a URL holds before its host. */
export function withoutCredentials<T>(name: string, value: T): T | string {
  if (typeof value !== "string") return value;
  if (name === "token") return HIDDEN;
  if (name !== "bank") return value;
  return value
    .replace(/^([a-z\d+]+:\/\/).*@/is, `$1${HIDDEN}@`)
    .replace(/([?&]\w{0,8}password=)[^&]*/gi, `$1${HIDDEN}`);
}
