# Sourced by the other scripts. Each step is quick when it has nothing to do.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

# Runs a command, after saying what it is and how long the script has run.
step() {
  echo "== [$((SECONDS / 60)) min] $*"
  "$@"
}

# The packages that follow COMMAND in the install lines that CMake gives when it cannot get a library.
packages_for() { sed -n "s/^ *\" *$1 \([^\\\"]*\).*/\1/p" cmake/Dependencies.cmake; }

# Installs whichever are missing of the libraries that the build needs and of the Debian packages named.
install_system_packages() {
  local package missing=() sudo=()
  if ! command -v apt-get >/dev/null; then
    echo "There is no apt-get here, so install the libraries yourself: see docs/install.md." >&2
    return
  fi
  for package in $(packages_for "apt install") "$@"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed* ]] || missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  ((EUID == 0)) || sudo=(sudo)
  echo "Installing ${missing[*]}"
  "${sudo[@]}" apt-get update -qq
  "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}"
}

# Sets `scratch` to a folder outside the checkout, which goes when the script ends.
make_scratch() {
  scratch=$(mktemp -d)
  trap 'rm -rf "$scratch"' EXIT
}

activate_venv() {
  install_system_packages python3-venv
  if [[ ! -x .venv/bin/uv ]]; then
    python3 -m venv .venv
    .venv/bin/python -m pip install --quiet --disable-pip-version-check uv
  fi
  export VIRTUAL_ENV=$PWD/.venv PATH=$PWD/.venv/bin:$PATH
}

# install_checkout EXTRAS [UV OPTION...]. The extension is left to `build`, which puts it beside the sources.
install_checkout() {
  uv pip install --quiet --editable ".[$1]" --config-settings-package condjoin:wheel.cmake=false \
    --config-settings-package condjoin:wheel.py-api=py3 "${@:2}"
}

use_fast_build_tools() {
  if command -v ninja >/dev/null; then export CMAKE_GENERATOR=Ninja; fi
  if command -v ccache >/dev/null; then
    # A wheel build would call the same compiler g++, and ccache would take it for another.
    export CXX=${CXX:-c++} CMAKE_CXX_COMPILER_LAUNCHER=ccache CCACHE_BASEDIR=$PWD CCACHE_NOHASHDIR=1
  fi
}

# build FOLDER TARGET [CMAKE OPTION...]
build() {
  use_fast_build_tools
  cmake -S . -B "$1" --log-level=WARNING "${@:3}" >/dev/null
  cmake --build "$1" --target "$2" --parallel "$(getconf _NPROCESSORS_ONLN)"
}

# build_extension EXTRA [DEBIAN PACKAGE...]: everything that `import condjoin` needs.
build_extension() {
  install_system_packages cmake ninja-build python3-venv "${@:2}"
  activate_venv
  install_checkout "$1" "$(grep -om1 'nanobind[^"]*' pyproject.toml)"
  build build _core_stub -DCONDJOIN_PYTHON=ON -DPython_EXECUTABLE="$VIRTUAL_ENV/bin/python"
}

# build_wheel FOLDER ENVIRONMENT [CMAKE_VARIABLE=VALUE...] builds a wheel for the environment's Python, and the C++ tests.
# The objects stay in FOLDER/build, so the next call builds only what changed.
build_wheel() {
  local defines=("${@:3}" CONDJOIN_TESTS=ON)
  use_fast_build_tools
  uv pip install --quiet --python "$2" nanobind scikit-build-core
  uv build --wheel --python "$2" --no-build-isolation --clear --out-dir "$1/dist" -C build-dir="$1/build" \
    -C install.strip=false "${defines[@]/#/--config-setting=cmake.define.}"
}

# install_wheel FOLDER ENVIRONMENT [EXTRA] installs the wheel that build_wheel last built there.
install_wheel() {
  uv pip install --quiet --python "$2" --reinstall-package condjoin "$(echo "$1"/dist/*.whl)${3:+[$3]}"
  echo "== $(basename "$1"/dist/*.whl) on $("$2/bin/python" --version)"
}
