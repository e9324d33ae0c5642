#!/usr/bin/env bash
# Installs the package as users do, from `npm pack` and from a git URL, and runs the main job with each.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

tarball="$work/$(cd "$root" && npm pack --silent --ignore-scripts --pack-destination "$work" | tail -1)"

try() {
  local folder
  folder=$(mktemp -d "$work/with space.XXXX")
  cd "$folder"
  echo '{"private": true}' >package.json
  npm install --silent --no-audit --no-fund "$@"
  node_modules/.bin/reasoningbank learn node_modules/reasoningbank/examples/history --bank bank.db >/dev/null
  node_modules/.bin/reasoningbank recall --error "sh: 1: checkup: not found" --project shop --bank bank.db | grep -q "npm ci"
  test -f node_modules/reasoningbank/dist/web/index.html
  node --input-type=module --eval '
    const bank = await (await import("reasoningbank")).openBank({ bank: "bank.db" });
    if ((await bank.stats()).runs === 0) throw new Error("the library sees no runs");
    await bank.close();'
  echo "Installed and worked: ${*//$work\//}"
}

try --ignore-scripts "$tarball"
try "git+file://$root"
