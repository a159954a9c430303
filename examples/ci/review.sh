#!/usr/bin/env bash
# Prints a review of what HEAD changes since BASE, in Markdown. The change may be
# hostile: the model can only read the checkout, and nothing of the checkout runs.
#
# Usage: review.sh BASE [more flags for rein]
set -euo pipefail
base=${1:?name the branch or commit that the change starts from}
shift

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
git diff --no-ext-diff --no-textconv "$base...HEAD" -- >"$scratch/diff"
if [ ! -s "$scratch/diff" ]; then
	echo "There is nothing to review."
	exit
fi

status=0
rein -p "Review this change. List its bugs, the worst first, each with its file and line. Read the code around it where you must." \
	--setting-sources user --strict-mcp-config --disable-slash-commands \
	--tools Read,Grep,Glob --disallowedTools 'Read(.git/**)' --permission-mode dontAsk \
	--max-turns 30 --max-budget-usd 2 \
	--no-session-persistence --output-format json "$@" \
	<"$scratch/diff" >"$scratch/result.json" || status=$?

if [ "$status" != 0 ]; then
	# If rein could not start, there is no result, and it has said why.
	jq -r '"The review ended with \(.terminal_reason): \(.errors[0] // .result)"' "$scratch/result.json" >&2
	exit "$status"
fi
jq -r '.result, "", "_Refused calls: \(.permission_denials | length). Cost: $\(.total_cost_usd * 100 | round / 100)._"' "$scratch/result.json"
