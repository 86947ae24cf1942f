#!/usr/bin/env bash
set -euo pipefail
base=$(mktemp -d)
git archive "$BASE" | tar -x -C "$base"
accepted=$(if [ -f accepted.txt ]; then sed 's/#.*//' accepted.txt | xargs; fi)
status=0
apply-overrides compare --exit-code -o markdown ${accepted:+--accept "$accepted"} \
  --old-config "$base/overrides.yaml" -c overrides.yaml "$base/vendor" vendor > "$base/comment.md" || status=$?
if [ -s "$base/comment.md" ]; then
  gh pr comment "$PULL_REQUEST" --edit-last --create-if-none --body-file "$base/comment.md"
fi
exit "$status"
