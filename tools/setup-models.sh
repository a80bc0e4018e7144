#!/bin/sh
# Installs what the interop tests of tests/models need under .tools/models: Ollama, a tiny model for it, and the vendors' own SDKs.
set -eu
cd "$(dirname "$0")/.."
. tools/common.sh

home=$PWD/.tools/models
python=$home/env/bin/python
sdks=tests/models/interop/sdk/requirements.txt

recipe=$(cat tools/setup-models.sh "$sdks" | cksum)
[ "$(cat "$home/recipe" 2>/dev/null)" != "$recipe" ] || exit 0

conda=$(command -v micromamba || command -v mamba || command -v conda) || fail \
  "The interop tests take Ollama from conda-forge, which needs micromamba, mamba or conda:" \
  "https://mamba.readthedocs.io/en/latest/installation/micromamba-installation.html"

echo "Installing Ollama, a tiny model and the vendors' SDKs in $home" >&2
rm -rf "$home"
mkdir -p "$home"
"$conda" create --quiet --yes --prefix "$home/env" --override-channels --channel conda-forge \
  'ollama=0.24.0=cpu*' python=3.12 pip >/dev/null
"$python" -m pip install --quiet --root-user-action ignore --requirement "$sdks"
HF_HUB_DISABLE_PROGRESS_BARS=1 "$python" - "$home/weights" <<'PYTHON'
import sys
from huggingface_hub import hf_hub_download

for file in ["model.safetensors", "config.json", "tokenizer.json", "tokenizer_config.json", "special_tokens_map.json"]:
    hf_hub_download("HuggingFaceTB/SmolLM2-135M-Instruct", file, local_dir=sys.argv[1])
PYTHON

# Only a running server can import weights. Port 0 keeps it clear of any Ollama that is already there.
touch "$home/import.log"
HOME=$home OLLAMA_HOST=127.0.0.1:0 OLLAMA_MODELS=$home/store OLLAMA_NO_CLOUD=1 \
  "$home/env/bin/ollama" serve >"$home/import.log" 2>&1 &
server=$!
trap 'kill "$server"' EXIT
for _ in $(seq 60); do
  address=$(sed -n 's/.*Listening on \([0-9.:]*\).*/\1/p' "$home/import.log")
  [ -z "$address" ] || break
  sleep 1
done
[ -n "$address" ] || fail "Ollama did not start:" "$(cat "$home/import.log")"

# One thread is the fastest when other work shares the cores, and the cap stops a tiny model that rambles.
cat >"$home/Modelfile" <<MODELFILE
FROM ./weights
PARAMETER num_thread 1
PARAMETER num_predict 200
PARAMETER temperature 0
MODELFILE
HOME=$home OLLAMA_HOST=$address "$home/env/bin/ollama" create tiny --file "$home/Modelfile" >"$home/create.log" 2>&1 ||
  fail "Ollama could not import the model:" "$(cat "$home/create.log")"

rm -r "$home/weights"
echo "$recipe" >"$home/recipe"
