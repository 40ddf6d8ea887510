# shellcheck shell=bash
# What the checks share: a scratch folder, uv, and a wheel. They read this; it is not run.
set -euo pipefail
cd "$(dirname "$0")/.."

python=${PYTHON:-python3}
scratch=$(mktemp -d)
clean_up() {
  wait
  chmod -R u+w "$scratch"
  rm -rf "$scratch"
}
trap clean_up EXIT

# The checks must see what they install, and nothing else.
unset PYTHONPATH
# Without bytecode, every worker and every command would compile SciPy and the rest anew.
unset PYTHONDONTWRITEBYTECODE

# Makes the environment $venv and builds $wheel, by way of the sdist so that both are checked.
prepare() {
  "$python" -m venv "$scratch/tools"
  "$scratch/tools/bin/pip" install --quiet uv
  venv=$scratch/venv
  "$python" -m venv --without-pip "$venv"
  uv build --python "$venv" --out-dir "$scratch/dist"
  wheel=$(echo "$scratch"/dist/*.whl)
}

uv() {
  "$scratch/tools/bin/uv" --quiet "$@"
}

# Runs make in $venv as it is. Otherwise make would install the checkout over the wheel.
make_with_wheel() {
  make VENV="$venv" --old-file="$venv/.has-test" --old-file="$venv/.has-lint" "$@"
}
