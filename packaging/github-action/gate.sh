#!/usr/bin/env bash
# Launches the benchmark, and asks for the verdict. action.yml sets the variables.
set -eo pipefail

fail() { echo "::error::$*" && exit 2; }

command -v benchline >/dev/null || fail "benchline is not on the PATH; install it on the runner, or in an earlier step"
[ -n "$BENCHLINE_URL" ] || fail "url is empty; give the server's address"
case "$INPUT_CHECK/$FIRST_EVENT" in
true/* | auto/pull_request* | auto/merge_group) check=true ;;
auto/*) check=${PULL_REQUEST:+true} ;;
false/*) check= ;;
*) fail "check must be true, false or auto" ;;
esac

system=()
[ -z "$INPUT_SYSTEM" ] || system=(--system "$INPUT_SYSTEM")
# read splits at white space and expands nothing. It fails at the end of its input.
read -r -d '' -a run_flags <<<"$INPUT_RUN_FLAGS" || true
read -r -d '' -a check_flags <<<"$INPUT_CHECK_FLAGS" || true

# The verdict names a benchmark that failed, so the check goes ahead.
launched=0
[ -z "$INPUT_RUN" ] || benchline run "${system[@]}" "${run_flags[@]}" -- "$INPUT_RUN" || launched=$?
[ -n "$check" ] || exit "$launched"

report=$(mktemp -d "$RUNNER_TEMP/benchline.XXXXXX")/report.md
status=0
benchline check "${system[@]}" "${check_flags[@]}" --report "$report" || status=$?
verdicts=([0]=pass [1]=regression [3]=inconclusive)
[ -z "${verdicts[status]}" ] || printf 'verdict=%s\nreport=%s\n' "${verdicts[status]}" "$report" >>"$GITHUB_OUTPUT"
exit $((status ? status : launched))
