#!/usr/bin/env bash
# Reports in one comment on each application under apps/ that a pull request touches.
set -euo pipefail
work=$(mktemp -d)
base=$(git merge-base "$BASE" HEAD)
git worktree add --quiet --detach "$work/base" "$base"
trap 'git worktree remove --force "$work/base"; rm -r "$work"' EXIT

# What the application in a folder deploys, if there is one. The ConfigMap is there because a side may not be empty.
deployed() {
  printf 'apiVersion: v1\nkind: ConfigMap\nmetadata: {name: placeholder}\n---\n'
  if [ -d "$1/vendor" ]; then apply-overrides render -c "$1/overrides.yaml" "$1/vendor"; fi
}

report() {
  local old=$work/base/$1 new=$1 accepted
  accepted=$(if [ -f accepted.txt ]; then sed 's/#.*//' accepted.txt | xargs; fi)
  set -- --exit-code -o markdown ${accepted:+--accept "$accepted"}
  if [ -d "$old/vendor" ] && [ -d "$new/vendor" ]; then
    apply-overrides compare "$@" --old-config "$old/overrides.yaml" -c "$new/overrides.yaml" "$old/vendor" "$new/vendor"
  else
    deployed "$old" > "$work/old.yaml" && deployed "$new" > "$work/new.yaml" &&
      apply-overrides compare "$@" "$work/old.yaml" "$work/new.yaml"
  fi
}

status=0
apps=$(git diff --name-only --no-renames "$base" -- 'apps/*/*' | cut -d/ -f1,2 | sort -u)
for app in $apps; do
  printf '\n## %s\n\n' "$app"
  report "$app" || { status=$?; [ "$status" = 3 ] || echo "**The comparison failed: see the job's log.**"; }
done > "$work/report.md"

# A comment holds 65,536 characters. Past that it gets each verdict, and the log has the rest.
if [ "$(wc -c < "$work/report.md")" -gt 65000 ]; then
  cat "$work/report.md"
  { grep -E '^(## |\*\*)' "$work/report.md"; echo "The job's log has the findings."; } > "$work/verdicts.md"
  mv "$work/verdicts.md" "$work/report.md"
fi
if [ -n "$apps" ]; then gh pr comment "$PULL_REQUEST" --edit-last --create-if-none --body-file "$work/report.md"; fi
exit "$status"
