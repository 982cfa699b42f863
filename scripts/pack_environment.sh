#!/usr/bin/env bash
# Pack this checkout, its libraries and its compiled kernels for `spark-submit --archives`.
#   scripts/pack_environment.sh [ARCHIVE]
# Run it on a machine like the executors: the same system, Python path and kind of processor.
set -euo pipefail
archive=$(realpath "${1:-env.tar.gz}")
project=$(realpath "$(dirname "$0")/..")
environment=$(mktemp -d)
trap 'rm -rf "$environment"' EXIT

python3 -m venv --copies "$environment"
source "$environment/bin/activate"
pip install --quiet "$project" venv-pack2
(cd "$environment" && PATMINE_CACHE="$environment/patmine-kernels" python "$project/scripts/compile_kernels.py" >/dev/null)
pip uninstall --quiet --yes pyspark py4j  # the cluster brings its own
venv-pack --quiet --force --compress-level 1 --output "$archive"
echo "Wrote $archive"
