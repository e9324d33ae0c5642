import { parseShell } from "./parse.ts";

/** Syntax that Bash and Zsh have and a POSIX shell lacks, each with the name that lessons use for it. */
const BASHISMS: [name: string, pattern: RegExp][] = [
  [`\${NAME[…]}`, /\$\{\w{1,40}\[/],
  [`\${NAME/…}`, /\$\{\w{1,40}[/^,]/],
  [`\${NAME:N}`, /\$\{\w{1,40}:\d/],
  ["<(…)", /\s[<>]\(/],
  ["<<<", /<<</],
];
const ANY_BASHISM = new RegExp(BASHISMS.map(([, { source }]) => source).join("|"));

/** Windows PowerShell lacks these. */
const CHAINS = ["&&", "||"];
const CHAIN_ERROR = /^The token '(?:&&|\|\|)' is not a valid statement separator/;

/** The syntax that a command line uses, outside its here-documents, and that some shell lacks. */
export function findUnportableSyntax(line: string): string[] {
  const commands = parseShell(line);
  const suspects = commands.filter(({ text }) => ANY_BASHISM.test(text));
  const used =
    suspects.length > 0 ? BASHISMS.filter(([, sign]) => suspects.some(({ text }) => sign.test(text))) : [];
  return [
    ...used.map(([name]) => name),
    ...CHAINS.filter((chain) => commands.some(({ operator }) => operator === chain)),
  ];
}

/** The syntax of a command line that an error of its shell may be about. */
export function findRejectedSyntax(line: string, message: string): string[] {
  if (!isShellSyntaxError(message)) return [];
  const isChainError = CHAIN_ERROR.test(message);
  return findUnportableSyntax(line).filter((name) => CHAINS.includes(name) === isChainError);
}

/** Whether a message is a syntax error of the shell itself. */
export function isShellSyntaxError(message: string): boolean {
  return (
    /^\S*sh: .*(?:syntax|substitution|redirection)|^ParserError: /i.test(message) || CHAIN_ERROR.test(message)
  );
}
