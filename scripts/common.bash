# What the scripts share. They source it.

# Where the drivers and tools that are not the system's are installed.
cache=${XDG_CACHE_HOME:-$HOME/.cache}/sycl-rs-peers

# Each of these tests of the conformance suite runs millions of work-items, commands or operations of the compiler, which
# takes minutes under Valgrind or qemu.
heavy_tests=(
  every_id_runs_exactly_once
  a_long_float_sum_is_accurate_and_repeatable
  output_that_goes_past_the_caches_is_whole
  helpers_that_multiply_past_the_size_limit
  a_capture_that_must_be_compiled_in_has_a_limit_on_its_values
  a_long_chain_fails_and_is_freed_on_a_small_stack
  random_programs_agree_with_a_sequential_model
  random_programs_replay_as_they_run
  the_algorithms_are_recorded
)

# Usage: install_from_debian PACKAGE...     Installs those that are absent.
install_from_debian() {
  local package missing=()
  for package in "$@"; do
    [ "$(dpkg-query --show --showformat '${db:Status-Status}' "$package" 2>/dev/null)" = installed ] || missing+=("$package")
  done
  [ ${#missing[@]} -gt 0 ] || return 0
  if ! command -v apt-get >/dev/null; then
    echo "Install your system's counterparts of these Debian packages, then run this again: ${missing[*]}" >&2
    return 1
  fi
  echo "Installing ${missing[*]}" >&2
  local apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=600)
  [ "$(id -u)" -eq 0 ] || apt=(sudo "${apt[@]}")
  "${apt[@]}" update >&2
  "${apt[@]}" install -y --no-install-recommends "${missing[@]}" >&2
}

# Usage: install_from_conda PREFIX PACKAGE...
install_from_conda() {
  command -v micromamba >/dev/null || { echo "Installing ${*: -1} needs micromamba on the PATH" >&2; return 1; }
  micromamba create --yes --quiet --prefix "$1" --channel conda-forge "${@:2}" >&2
}

# Runs a command of `cargo test`. Cargo succeeds when a filter matches nothing, so a renamed test would drop out unseen.
some_tests() {
  local output status=0
  output=$(mktemp)
  "$@" | tee "$output" || status=$?
  if [ $status -eq 0 ] && ! grep -q '^test result: ok\. [1-9]' "$output"; then
    echo "no test ran" >&2
    status=1
  fi
  rm "$output"
  return $status
}
