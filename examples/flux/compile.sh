#!/usr/bin/env bash
# Writes the patches again. With --check it writes nothing, and fails if any is out of date.
set -euo pipefail
cd "$(dirname "$0")"
apply-overrides compile -c backups/overrides.yaml backups/upstream.yaml --to backups/site "$@"
apply-overrides compile -c gateway/overrides.yaml ../helm/chart --into gateway/release.yaml --kube-version 1.34.0 "$@"
