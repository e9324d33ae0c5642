import { memoizeByText } from "./memoize.ts";
import { programPattern } from "./programs.ts";

const HEREDOC = /<<-? ?['"]?(\w{1,40})/;
const TRIVIAL = new RegExp(String.raw`^\s*(?:$|#|${programPattern("trivial")}\b)`);

/**
 * The parts of a command line that are not trivial commands such as `cd`, `ls` and `cat`. It is approximate,
 * since it ignores quotes, but several times faster than parsing, and for most lines it is empty.
 */
export const findNontrivialSegments = memoizeByText((line): string[] => {
  let outside = "";
  let rest = line;
  for (let heredoc = HEREDOC.exec(rest); heredoc; heredoc = HEREDOC.exec(rest)) {
    const [body, end] = [rest.indexOf("\n", heredoc.index), rest.indexOf(`\n${heredoc[1]}`, heredoc.index)];
    if (end < 0) break;
    outside += rest.slice(0, body);
    rest = rest.slice(end + 1 + (heredoc[1]?.length ?? 0));
  }
  return (outside + rest).split(/&&|[;|\n]/).filter((part) => !TRIVIAL.test(part));
});
