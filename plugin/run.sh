#!/bin/sh
# Starts ReasoningBank for the Claude Code plugin, as `run.sh hook` or `run.sh mcp`. The repository holds no build, so
# the program is the one that the user has installed, or else that of the clone that `--plugin-dir` names.
built=${0%/*}/../dist/bin.cjs
missing=
if command -v reasoningbank >/dev/null; then
  program() { exec reasoningbank "$@"; }
elif [ -f "$built" ] && command -v node >/dev/null; then
  program() { exec node "$built" "$@"; }
else
  missing='The ReasoningBank plugin is doing nothing: the reasoningbank command is not on the PATH. In a clone of its repository, with Node 20 or later, run: npm ci && npm install --global ./$(npm pack --silent | tail -1)'
fi

if [ "$1" = mcp ]; then
  export REASONINGBANK_PLUGIN_OF=claude-code
  [ -n "$missing" ] || program mcp
  echo "$missing" >&2
  exit 1
fi

# Claude Code also reads the local settings at the repository's root, which for a worktree is the main one.
project=${CLAUDE_PROJECT_DIR:-$PWD}
root=$project
while [ ! -e "$root/.git" ] && [ "$root" != "${root%[/\\]*}" ]; do root=${root%[/\\]*}; done
if [ -f "$root/.git" ] && read -r _ gitdir <"$root/.git"; then
  case $gitdir in
    ../*/.git/worktrees/*) root=$root/${gitdir%/.git/worktrees/*} ;;
    */.git/worktrees/*) root=${gitdir%/.git/worktrees/*} ;;
  esac
fi

# Where `init` has installed the hooks, those run and these do not. On Windows it writes a list of arguments.
if cat "${CLAUDE_CONFIG_DIR:-$HOME/.claude}/settings.json" "$project/.claude/settings.json" \
  "$project/.claude/settings.local.json" "$root/.claude/settings.local.json" 2>/dev/null | tr -d ' \t\r\n\000' |
  grep -qE '"command":"([^"\\]|\\.)*hookclaude-code|"hook","claude-code"'; then
  cat >/dev/null
elif [ -z "$missing" ]; then
  (program hook claude-code) 2>/dev/null
elif grep '"hook_event_name": *"SessionStart"' >/dev/null; then
  printf '{"systemMessage": "%s"}\n' "$missing"
fi
# Any other status could block Claude Code.
exit 0
