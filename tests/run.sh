#!/bin/bash
# run.sh STEP...: builds, runs the steps side by side, and counts their results.
# The steps are guest, host, unit, fuzz and lint. Name the longest first.
set -euo pipefail
cd "${0%/*}/.."
export B=${B:-build} MAKEFLAGS=-s
logs=$B/logs

run_step() {
    local started=$SECONDS status=0
    case $1 in
    guest) make live PYTEST_FLAGS="-m 'guest and not slow'" ;;
    host) make live PYTEST_FLAGS="-m 'not guest and not slow'" ;;
    fuzz) make -k fuzz FUZZ_SECONDS=3 ;;
    *) make -k "$1" ;;
    esac >"$B/logs/$1" 2>&1 || status=$?
    echo "$status" >"$B/logs/$1.status"
    echo "== $1: status $status after $((SECONDS - started)) s"
}
export -f run_step

# count STEP passed|failed|skipped
count() {
    case $1:$2 in
    unit:passed) grep -c '^\[ *OK \]' "$logs/$1" ;;
    unit:failed | fuzz:failed) grep -c '^make.*\*\*\* \[' "$logs/$1" ;;
    unit:skipped) sed -n 's/^\[ *SKIPPED *\] .*\b\([0-9]\+\) test(s), listed.*/\1/p' "$logs/$1" ;;
    fuzz:passed) grep -c 'DONE' "$logs/$1" ;;
    guest:* | host:*) tail -n 2 "$logs/$1" | grep -oP "\d+(?= ${2/failed/(failed|error)})" ;;
    esac | awk '{ sum += $1 } END { print sum + 0 }' || true
}

targets=(all workloads unit-programs)
[[ " $* " != *" fuzz "* ]] || targets+=(fuzz-programs)
echo "== building"
if ! make -j"$(nproc)" "${targets[@]}"; then
    echo "0 passed, 1 failed, 0 skipped"
    exit 1
fi
echo "== built after $SECONDS s"
rm -rf "$logs"
mkdir -p "$logs"
printf 'run_step %s\n' "$@" | xargs -d '\n' -n 1 -P "$(nproc)" bash -c

passed=0 failed=0 skipped=0
for step; do
    failures=$(count "$step" failed)
    if [[ $(<"$logs/$step.status") == 0 ]]; then
        grep '^SKIPPED' "$logs/$step" || true
    else
        echo "== $step failed"
        grep -vE '^\[( RUN| *OK|=+| *PASSED)' "$logs/$step" | tail -n 400 || true
        failures=$((failures > 0 ? failures : 1))
    fi
    passed=$((passed + $(count "$step" passed)))
    failed=$((failed + failures))
    skipped=$((skipped + $(count "$step" skipped)))
done
echo "$passed passed, $failed failed, $skipped skipped"
((failed == 0))
