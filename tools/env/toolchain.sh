# shellcheck shell=bash
# Shared by ./qverify and ./dev: installs the toolchain into the checkout and builds with it.
# The caller sets $root to the checkout. Every message goes to standard error.

: "${root:?}"
env_dir=$root/.env
stamps=$env_dir/qverify-parts
export QVERIFY_ADAPTERS=${QVERIFY_ADAPTERS:-$env_dir/extras/adapters}

say() { printf 'qverify: %s\n' "$*" >&2; }

# Exit status 2 is "cannot start"; 1 would read as a kernel that failed the gate.
die() {
  say "$@"
  exit 2
}

# Usage: with_rattler FILE PREFIX CACHE
with_rattler() {
  local venv=$3/rattler
  say "no conda client found; using py-rattler from PyPI"
  python3 -m venv "$venv" &&
    "$venv/bin/python" -m pip install --quiet --requirement "$root/tools/env/requirements.txt" &&
    "$venv/bin/python" "$root/tools/env/create_environment.py" "$@"
}

# Usage: install_packages PREFIX FILE...
# Brings the environment to what the files list together. The downloads are not kept.
install_packages() (
  local prefix=$1 client verb=create
  cache=$(mktemp -d "$root/build/packages.XXXXXX")
  trap 'rm -rf "$cache"' EXIT
  export CONDA_PKGS_DIRS=$cache
  { printf 'channels:\n  - conda-forge\ndependencies:\n' && grep -h '^  - ' "${@:2}" | grep -v conda-forge; } >"$cache/all.yml"
  # Progress is for terminals. --quiet would hide mamba's errors too.
  [[ -t 2 ]] || exec >/dev/null
  if command -v micromamba >/dev/null; then
    if [[ -d $prefix/conda-meta ]]; then verb=install; fi
    micromamba "$verb" --yes --prefix "$prefix" --file "$cache/all.yml"
  elif client=$(command -v conda || command -v mamba); then
    if [[ -d $prefix/conda-meta ]]; then verb=update; fi
    "$client" env "$verb" --prefix "$prefix" --file "$cache/all.yml"
  elif command -v python3 >/dev/null; then
    with_rattler "$cache/all.yml" "$prefix" "$cache"
  else
    die "installing the toolchain needs micromamba, mamba, conda or python3 on PATH"
  fi
) >&2 </dev/null

# The compiler's packages bring 600 MB of locales, and of sanitizers that nothing here uses.
remove_unused_files() {
  rm -rf "$env_dir"/*-conda-linux-gnu/sysroot/usr/{lib*/locale,share/{i18n,locale}} \
    "$env_dir"/lib/{,clang/*/lib/linux/}libclang_rt.{*.so,{dfsan,hwasan,memprof,msan,nsan,rtsan,scudo,tysan,xray}*}
}

file_of_part() { if [[ $1 == compiler ]]; then echo "$root/environment.yml"; else echo "$root/tools/env/$1.yml"; fi; }

# An environment holds its own path, so a checkout that was moved needs a new one.
stamp_of_part() { echo "$env_dir" && cat "$(file_of_part "$1")"; }

has_part() { [[ -f $stamps/$1 && $(<"$stamps/$1") == "$(stamp_of_part "$1")" ]]; }

# Usage: locked COMMAND...
# Runs it in a subshell, under a lock where flock exists, since several commands may start at once.
locked() (
  mkdir -p "$root/build" || die "cannot write to $root"
  exec 9>"$root/build/lock" </dev/null
  if command -v flock >/dev/null; then flock 9; fi
  "$@"
)

add_parts() {
  local part missing=() files=()
  for part in compiler "$@"; do has_part "$part" || missing+=("$part"); done
  ((${#missing[@]})) || return 0
  if [[ ${missing[0]} == compiler ]]; then
    # Whatever was built refers to the old environment.
    rm -rf "$env_dir" "$root"/build/{release,sanitizers,threads,coverage,mutants}
    missing=(compiler)
    for part in "$@"; do [[ $part == compiler ]] || missing+=("$part"); done
  fi
  say "installing from conda-forge into $env_dir (once): ${missing[*]}"
  for part in "${missing[@]}" "$stamps"/*; do
    if [[ -f $(file_of_part "${part##*/}") ]]; then files+=("$(file_of_part "${part##*/}")"); fi
  done
  install_packages "$env_dir" "${files[@]}" || die "could not install them; see the messages above"
  remove_unused_files
  mkdir -p "$stamps"
  for part in "${missing[@]}"; do stamp_of_part "$part" >"$stamps/$part"; done
  # CMake must look again for what there is. The objects stay.
  rm -f "$root"/build/{release,sanitizers,threads,coverage,mutants}/build.ninja
}

# Usage: need [PART...]
# Installs the compiler, and the packages of each tools/env/PART.yml, unless they are there.
need() { locked add_parts "$@"; }

# Usage: use_extra NAME
# Installs tools/env/NAME.yml into an environment of its own, and adds it to PATH.
use_extra() {
  local file=$root/tools/env/$1.yml prefix=$env_dir/extras/$1
  need
  if ! cmp -s "$file" "$prefix/qverify-stamp"; then
    say "installing $1 from conda-forge into $prefix (once)"
    rm -rf "$prefix"
    install_packages "$prefix" "$file" || die "could not install $1"
    cp "$file" "$prefix/qverify-stamp"
  fi
  export PATH=$env_dir/bin:$prefix/bin:$PATH
}

build_targets() {
  local preset=$1 dir=$root/build/$1 options=()
  shift
  add_parts
  export PATH=$env_dir/bin:$PATH
  if [[ ! -f $dir/build.ninja ]]; then
    say "configuring the $preset build"
    has_part python || options+=(-DQVERIFY_BUILD_PYTHON=OFF)
    has_part tests || options+=(-DQVERIFY_BUILD_TESTS=OFF)
    cmake -S "$root" --preset "$preset" --log-level=WARNING "${options[@]}" >&2 || die "could not configure $dir"
  fi
  [[ $(ninja -C "$dir" -n "$@" 2>&1) == *"no work to do"* ]] && return
  say "building $* ($preset)"
  # Huge pages take a twelfth off the compiler's time.
  NINJA_STATUS='[%f of %t, %w] ' GLIBC_TUNABLES=glibc.malloc.hugetlb=1 ninja -C "$dir" "$@" >&2 ||
    die "the build failed; see the messages above"
}

# Usage: build PRESET TARGET...
build() { locked build_targets "$@"; }
