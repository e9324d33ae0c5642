#!/usr/bin/env bash
# Installs the package as users do, with no compiler on the path, and checks its size, its types and its features:
#   .ci/installed.sh tarball    from `npm pack` of the current build
#   .ci/installed.sh git        from a git URL, which builds the last commit again
# PostgreSQL is tried too when REASONINGBANK_TEST_POSTGRES is set.
set -euo pipefail
MAX_MEGABYTES=80
root=$(cd "$(dirname "$0")/.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

mkdir "$work/bin"
for program in node npm git sh bash env sed basename dirname uname; do
  ln -s "$(command -v "$program")" "$work/bin/$program"
done

try() {
  local folder megabytes
  folder=$(mktemp -d "$work/with space.XXXX")
  cd "$folder"
  echo '{"private": true, "type": "module"}' >package.json
  PATH=$work/bin npm install --silent --no-audit --no-fund "$@"
  megabytes=$(du -sm node_modules | cut -f1)
  if [ "$megabytes" -gt "$MAX_MEGABYTES" ]; then
    echo "The install takes $megabytes MB, and may take $MAX_MEGABYTES." >&2 && exit 1
  fi

  # A declaration that names a bundled library would not resolve here.
  echo 'import "reasoningbank"; import "reasoningbank/ai"; import "reasoningbank/trading";' >types.ts
  "$root/node_modules/.bin/tsc" --strict --noEmit --module nodenext --lib es2023 \
    --typeRoots "$root/node_modules/@types" --types node types.ts

  cp "$root/.ci/installed-features.mjs" .
  env -i PATH="$work/bin" HOME="$folder" POSTGRES="${REASONINGBANK_TEST_POSTGRES:-}" node installed-features.mjs
  echo "Installed in $megabytes MB, and worked: ${*//$work\//}"
}

case ${1:-} in
  tarball) try --ignore-scripts "$work/$(cd "$root" && npm pack --silent --ignore-scripts --pack-destination "$work" | tail -1)" ;;
  git) try "git+file://$root" ;;
  *) echo "usage: $0 tarball|git" >&2 && exit 2 ;;
esac
