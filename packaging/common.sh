# Shell functions shared by dev and .ci/. None changes directory, so users' relative paths keep their meaning.
# shellcheck shell=bash

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)

# require GROUP...: see dependencies.txt.
require() { bash "$root/packaging/require" "$@"; }

# quietly COMMAND...: shows the output only on failure.
quietly() {
  local output
  output=$("$@" 2>&1) || { echo "$output" >&2 && return 1; }
}

# configure NAME OPTION...: sets $build to build-NAME, and configures it anew to find what was installed since.
configure() {
  build=$root/build-$1
  shift
  if [[ -e $build/build.ninja ]]; then set -- --reconfigure "$@"; fi
  quietly meson setup ${CI:+--werror} "$@" "$build" "$root"
}

# configure_with_gles NAME OPTION...: the same, with OpenGL ES unless its headers are missing and cannot be installed.
configure_with_gles() {
  local gles=true
  require gles || { echo "Going on without OpenGL ES." >&2 && gles=false; }
  configure "$@" -Dgles=$gles
}

configure_tests() { configure_with_gles test -Dtests=enabled -Dlinalg=enabled -Doptimization=1; }

# compile [TARGET...]: builds in $build, leaving standard output to the program that runs next.
compile() { meson compile -C "$build" "$@" >&2; }

# use_python NAME REQUIREMENTS: puts a virtual environment with these requirements first on the PATH.
use_python() {
  local venv=$root/build-python/$1
  if ! cmp -s "$2" "$venv/requirements.txt"; then
    require python
    echo "Installing with pip into $venv: $(grep -v '^#' "$2" | paste -sd ' ')" >&2
    python3 -m venv "$venv"
    "$venv/bin/pip" install --quiet --disable-pip-version-check --requirement "$2" >&2
    cp "$2" "$venv/requirements.txt"
  fi
  PATH=$venv/bin:$PATH
}

# check NAME COMMAND...: runs the command in a subshell, prints PASS or FAIL with its output, and carries on.
failed_checks=0
check() {
  local name=$1 start=$SECONDS output status
  shift
  # Bash ignores `set -e` in everything under an `if` or `||`, so the status is taken without them.
  set +e
  output=$(set -e && "$@" 2>&1)
  status=$?
  set -e
  if ((status == 0)); then
    echo "PASS $name ($((SECONDS - start)) s)"
  else
    printf '%s\nFAIL %s\n' "$output" "$name"
    failed_checks=$((failed_checks + 1))
  fi
}
finish_checks() { ((failed_checks == 0)); }
