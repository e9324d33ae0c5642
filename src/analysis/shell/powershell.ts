// PowerShell's command lines. Lessons and hooks hold a command only as text, so the text must show its shell.
// A line with none of these signs reads the same in both.
import { type ShellToken, textAt } from "./tokenize.ts";

const VERBS =
  "Add|Clear|Copy|Expand|ForEach|Format|Get|Import|Invoke|Measure|Move|New|Out|Pop|Push|Remove|Rename|Resolve|Select|Set|Sort|Start|Stop|Test|Where|Write";
const SIGNS = new RegExp(
  [
    String.raw`(?:^|[;|({\n=]) {0,8}(?:${VERBS})-[A-Z][A-Za-z]{1,30}(?![\w:-])`,
    String.raw`\$[Ee]nv:\w|> ?\$null\b|\$LASTEXITCODE`,
    String.raw` \`\r?\n|(?:^|[ =(])@['"]\r?\n`,
    String.raw`(?:^|[;\n] {0,8})& ['"$.]`,
    String.raw`(?:^|[ =])(?:\.{1,2}|[A-Za-z]:)\\[\w.]`,
  ].join("|"),
);
/** Signs inside these are data. */
const QUOTED = /(?<!@)'[^'\n]{0,2000}'|(?<!@)"[^"\n]{0,2000}"/g;
const POSIX_SIGNS = /<<|\/dev\/null|\\\n/;

/** Whether a command line can only be PowerShell. */
export function isPowerShell(line: string): boolean {
  return !POSIX_SIGNS.test(line) && SIGNS.test(line) && SIGNS.test(line.replace(QUOTED, "''"));
}

const BLANK = /(?:[ \t\r]|`\r?\n){1,256}|#[^\n]*/y;
const REDIRECT = /[\d*]?(?:>>|>&|>)/y;
const OPERATOR = /&&|\|\||[;|&(){}\n]/y;
const ASSIGNMENT = /\$(?:env:)?(\w{1,100}) {0,8}\+?= {0,8}/iy;
const PLAIN = /(?:\$\{[^}\n]{0,100}\}|[^ \t\r\n;|&(){}>'"`]){1,256}/y;
const HERE_STRING = /@['"]\r?\n/y;

/** The tokens of a PowerShell line, as those of the POSIX line that does the same. */
export function tokenizePowerShell(line: string): ShellToken[] {
  const tokens: ShellToken[] = [];
  for (let at = 0; at < line.length; ) {
    const blank = textAt(BLANK, line, at);
    const opensCommand = (tokens.at(-1)?.kind ?? "operator") === "operator";
    // The call operator only says that a program's name follows.
    if (blank || (opensCommand && line.startsWith("& ", at))) {
      at += blank?.length ?? 1;
      continue;
    }
    const token =
      symbolAt(line, at) ?? (opensCommand ? assignmentAt(line, at) : undefined) ?? wordAt(line, at);
    const discards = token.text === "$null" && tokens.at(-1)?.kind === "redirect";
    if (discards) token.text = "/dev/null";
    else if (opensCommand && token.text === "Set-Location") token.text = "cd";
    tokens.push(token);
    at = token.to;
  }
  return tokens;
}

function symbolAt(line: string, from: number): ShellToken | undefined {
  const redirect = textAt(REDIRECT, line, from);
  const text = redirect ?? textAt(OPERATOR, line, from);
  return text ? { kind: redirect ? "redirect" : "operator", text, from, to: from + text.length } : undefined;
}

/** `$env:NAME = 'value'` as `NAME=value`. A value that is no literal is a command, and is read as one. */
function assignmentAt(line: string, from: number): ShellToken | undefined {
  ASSIGNMENT.lastIndex = from;
  const [head, name] = ASSIGNMENT.exec(line) ?? [];
  if (!head) return undefined;
  const at = from + head.length;
  const value = /['"@$\d]/.test(line.charAt(at)) ? wordAt(line, at) : { text: "", to: at };
  return { kind: "word", text: `${name}=${value.text}`, from, to: value.to };
}

function wordAt(line: string, from: number): ShellToken {
  let text = "";
  let to = from;
  for (let part = partAt(line, to); part; part = partAt(line, to)) {
    text += part.text;
    to = Math.min(part.to, line.length);
  }
  return { kind: "word", text, from, to };
}

function partAt(line: string, at: number): { text: string; to: number } | undefined {
  const opening = textAt(HERE_STRING, line, at);
  if (opening) {
    const close = line.indexOf(`\n${opening[1]}@`, at);
    const end = close < 0 ? line.length : close;
    return { text: line.slice(at + opening.length, end), to: end + 3 };
  }
  const plain = textAt(PLAIN, line, at);
  if (plain) return { text: plain, to: at + plain.length };
  const char = line.charAt(at);
  if (char === "'" || char === '"') return quotedAt(line, at + 1, char);
  return char === "`" && !textAt(BLANK, line, at) ? { text: line.charAt(at + 1), to: at + 2 } : undefined;
}

/** A quote is doubled to stand for itself. A backslash is an ordinary character, and a backtick escapes. */
function quotedAt(line: string, from: number, quote: string): { text: string; to: number } {
  let text = "";
  let at = from;
  for (; at < line.length; at++) {
    const char = line.charAt(at);
    if (char === quote && line[at + 1] !== quote) break;
    if (char === "`" && quote === '"') text += line[++at] === "n" ? "\n" : line.charAt(at);
    else text += char === quote ? line.charAt(++at) : char;
  }
  return { text, to: at + 1 };
}

/** `word` quoted for PowerShell, where it needs it. */
export function quotePowerShellWord(word: string): string {
  return /^[\w%+=:./\\-]+$/.test(word) ? word : `'${word.replaceAll("'", "''")}'`;
}
