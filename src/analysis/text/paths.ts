/** `path` and the folders above it, nearest first, whichever system wrote it. */
export function ancestry(path: string): string[] {
  const ends = [...path.matchAll(/(?<=.)[/\\]/g)].map(({ index }) => index);
  return [path, ...ends.reverse().map((end) => path.slice(0, end))];
}

/** Whether `path` is `folder`, or is below it. */
export function isInFolder(path: string, folder: string): boolean {
  return path.startsWith(folder) && /^$|[/\\]/.test(folder === "/" ? "" : path.charAt(folder.length));
}

/** Whether a file is a document. A `.txt` is not: `requirements.txt` and `CMakeLists.txt` change what is built. */
export const isProseFile = (path: string) => /\.(?:mdx?|rst|adoc)$/i.test(path);

/** `path` from `folder` down, or as it is if it lies elsewhere. */
export function pathBelow(path: string, folder = ""): string {
  return (folder.length > 1 && isInFolder(path, folder) && path.slice(folder.length + 1)) || path;
}
