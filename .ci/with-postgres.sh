#!/usr/bin/env bash
# Runs a command while PostgreSQL, with pgvector, listens on loopback at the URL in REASONINGBANK_TEST_POSTGRES:
#   .ci/with-postgres.sh npx vitest run test/store
# REASONINGBANK_TEST_POSTGRES_BIN names its programs' folder, for tests that start and crash a server of their own.
# It needs micromamba, unless POSTGRES_FOLDER already holds an installation.
set -euo pipefail

folder=${POSTGRES_FOLDER:-${TMPDIR:-/tmp}/reasoningbank-postgres}
if [ ! -x "$folder/bin/postgres" ]; then
  micromamba create -q -y -p "$folder" -c conda-forge 'postgresql=18' 'pgvector>=0.8' >&2
fi

home=$(mktemp -d)
password=$(node -p 'crypto.randomUUID()')
port=$(node -e 'const s = net.createServer().listen(0, "127.0.0.1", () => { console.log(`${s.address().port}`); s.close(); })')
echo "$password" >"$home/password"

# The server refuses to run as root.
owner=()
if [ "$(id -u)" = 0 ]; then
  chown -R nobody "$home"
  owner=(runuser -u nobody --)
fi
postgres() { (cd "$home" && ${owner[@]+"${owner[@]}"} "$folder/bin/$1" -D "$home/data" "${@:2}" >/dev/null); }
trap '[ ! -f "$home/data/postmaster.pid" ] || postgres pg_ctl stop -m immediate; rm -rf "$home"' EXIT

# A collation that is not byte order, as most real databases have.
postgres initdb -U postgres -A scram-sha-256 --pwfile "$home/password" -E UTF8 --locale C \
  --locale-provider icu --icu-locale en-US --no-sync
postgres pg_ctl start -t 300 -l "$home/log" -o "-h 127.0.0.1 -p $port -k ''" || { cat "$home/log" >&2; exit 1; }

export REASONINGBANK_TEST_POSTGRES=postgres://postgres:$password@127.0.0.1:$port/postgres
export REASONINGBANK_TEST_POSTGRES_BIN=$folder/bin
"$@"
