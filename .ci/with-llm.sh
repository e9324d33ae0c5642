#!/usr/bin/env bash
# Runs a command while llama.cpp serves a small real model on loopback, with its address in REASONINGBANK_TEST_LLM_URL:
#   .ci/with-llm.sh npx vitest run test/llm/real-model.test.ts
# It needs micromamba and Python 3. What it installs is kept in LLM_FOLDER for the next time.
set -euo pipefail

model=${LLM_MODEL:-HuggingFaceTB/SmolLM2-135M-Instruct}
quantisation=${LLM_QUANTISATION:-Q8_0}
folder=${LLM_FOLDER:-${TMPDIR:-/tmp}/reasoningbank-llm}
port=${LLM_PORT:-18473}
weights=$folder/${model##*/}
served=$weights.$quantisation.gguf
mkdir -p "$folder"

if [ ! -x "$folder/env/bin/llama-server" ]; then
  micromamba create -q -y -p "$folder/env" -c conda-forge 'llama.cpp=*=cpu*' >&2
fi
if [ ! -f "$served" ]; then
  python3 -m venv "$folder/py"
  "$folder/py/bin/pip" -q install gguf huggingface_hub >&2
  "$folder/py/bin/hf" download "$model" config.json tokenizer.json tokenizer_config.json model.safetensors \
    --local-dir "$weights" >&2
  "$folder/py/bin/python" "$(dirname "$0")/to-gguf.py" "$weights" "$weights.gguf"
  "$folder/env/bin/llama-quantize" "$weights.gguf" "$served.part" "$quantisation" "${LLM_THREADS:-2}" >"$folder/quantise.log" 2>&1
  mv "$served.part" "$served"
  rm "$weights.gguf"
fi

log=$folder/server-$port.log
"$folder/env/bin/llama-server" --model "$served" --host 127.0.0.1 --port "$port" \
  --ctx-size 8192 --parallel 1 --threads "${LLM_THREADS:-2}" >"$log" 2>&1 &
server=$!
trap 'kill "$server" 2>/dev/null || true' EXIT
until curl -fs --noproxy '*' -o /dev/null "http://127.0.0.1:$port/health"; do
  kill -0 "$server" 2>/dev/null || { cat "$log" >&2; exit 1; }
  sleep 0.5
done

export REASONINGBANK_TEST_LLM_URL=http://127.0.0.1:$port/v1
"$@"
