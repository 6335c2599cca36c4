# shellcheck shell=bash
# Shared by ./qverify and ./dev: installs the toolchain into the checkout and builds with it.
# The caller sets $root to the checkout. Every message goes to standard error.

: "${root:?}"
env_dir=$root/.env
env_stamp=$env_dir/qverify-stamp
export QVERIFY_ADAPTERS=${QVERIFY_ADAPTERS:-$env_dir/extras/adapters}

say() { printf 'qverify: %s\n' "$*" >&2; }

# Exit status 2 is "cannot start"; 1 would read as a kernel that failed the gate.
die() {
  say "$@"
  exit 2
}

# An environment holds its own path, so a checkout that was moved needs a new one.
wanted_stamp() { printf '%s\n%s\n' "$env_dir" "$(<"$root/environment.yml")"; }

environment_is_current() { [[ -f $env_stamp && $(<"$env_stamp") == "$(wanted_stamp)" ]]; }

# Usage: create_with_rattler FILE PREFIX
create_with_rattler() {
  local venv=$root/.bootstrap
  say "no conda client found; using py-rattler from PyPI"
  python3 -m venv --clear "$venv" &&
    "$venv/bin/python" -m pip install --quiet --requirement "$root/tools/env/requirements.txt" &&
    "$venv/bin/python" "$root/tools/env/create_environment.py" "$1" "$2" &&
    rm -rf "$venv"
}

# Usage: create_environment FILE PREFIX
create_environment() {
  local client
  if command -v micromamba >/dev/null; then
    micromamba create --yes --quiet --prefix "$2" --file "$1"
  elif client=$(command -v mamba || command -v conda); then
    "$client" env create --quiet --prefix "$2" --file "$1"
  elif command -v python3 >/dev/null; then
    create_with_rattler "$1" "$2"
  else
    die "installing the toolchain needs micromamba, mamba, conda or python3 on PATH"
  fi
}

ensure_environment() {
  environment_is_current && return
  say "installing the toolchain from conda-forge into $env_dir (once; about 2.5 GB)"
  # Whatever was built refers to the old environment.
  rm -rf "$env_dir" "$root"/build/{release,sanitizers,threads,coverage}
  create_environment "$root/environment.yml" "$env_dir" >&2 </dev/null ||
    die "could not install the toolchain; see the messages above"
  wanted_stamp >"$env_stamp"
}

# Usage: use_extra NAME
# Installs tools/env/NAME.yml, which only some developers' commands need, and adds it to PATH.
use_extra() {
  local file=$root/tools/env/$1.yml prefix=$env_dir/extras/$1
  ensure_environment
  if ! cmp -s "$file" "$prefix/qverify-stamp"; then
    say "installing $1 from conda-forge into $prefix (once)"
    rm -rf "$prefix"
    create_environment "$file" "$prefix" >&2 </dev/null || die "could not install $1"
    cp "$file" "$prefix/qverify-stamp"
  fi
  export PATH=$env_dir/bin:$prefix/bin:$PATH
}

# Usage: build_unlocked PRESET TARGET...
build_unlocked() {
  local preset=$1 dir=$root/build/$1
  shift
  ensure_environment
  export PATH=$env_dir/bin:$PATH
  if [[ ! -f $dir/build.ninja ]]; then
    say "configuring the $preset build"
    cmake -S "$root" --preset "$preset" --log-level=WARNING >&2 || die "could not configure $dir"
  fi
  [[ $(ninja -C "$dir" -n "$@" 2>&1) == *"no work to do"* ]] && return
  say "building $* ($preset)"
  # Huge pages take a twelfth off the compiler's time.
  GLIBC_TUNABLES=glibc.malloc.hugetlb=1 ninja -C "$dir" "$@" >&2 || die "the build failed; see the messages above"
}

# Usage: build PRESET TARGET...
# Runs in a subshell, under a lock where flock exists, since several commands may start at once.
build() (
  mkdir -p "$root/build" || die "cannot write to $root"
  exec 9>"$root/build/lock" </dev/null
  if command -v flock >/dev/null; then flock 9; fi
  build_unlocked "$@"
)
