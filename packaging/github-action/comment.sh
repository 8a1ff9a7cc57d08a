#!/usr/bin/env bash
# Keeps the report in one comment, which a hidden first line tells from all others. action.yml sets the variables.
set -eEo pipefail
[ -n "$PULL_REQUEST" ] || exit 0
# The verdict stands without its comment.
trap '[ "$BASH_SUBSHELL" = 0 ] || exit 1; echo "::warning::No comment was written. That needs curl, jq and the permission pull-requests: write"; exit 0' ERR

# The token is kept off the command line, which other users of a runner can read.
github() {
	curl -sS --fail --max-time 60 -X "$1" "$GITHUB_API_URL/repos/$GITHUB_REPOSITORY/issues/$2" "${@:3}" \
		-H 'Content-Type: application/json' -H @<(printf 'Authorization: Bearer %s\n' "$GITHUB_TOKEN")
}

marker="<!-- benchline $(jq -rn 'env.COMMENT_KEY | @uri') -->"
id=
for ((page = 1; ; page++)); do
	comments=$(github GET "$PULL_REQUEST/comments?per_page=100&page=$page")
	id=$(jq -r --arg marker "$marker" 'map(select(.body // "" | startswith($marker)))[0].id // empty' <<<"$comments")
	if [ -n "$id" ] || [ "$(jq length <<<"$comments")" -lt 100 ]; then break; fi
done

request=(POST "$PULL_REQUEST/comments")
[ -z "$id" ] || request=(PATCH "comments/$id")
jq -Rs --arg marker "$marker" '{body: ($marker + "\n" + .)}' "$REPORT" | github "${request[@]}" --data-binary @- >/dev/null
