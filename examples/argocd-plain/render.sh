#!/usr/bin/env bash
# Writes the manifests again. With --check it writes nothing, and fails if any is out of date.
set -euo pipefail
cd "$(dirname "$0")"
helm template gateway ../helm/chart --namespace gateway --include-crds --skip-tests --kube-version 1.34.0 |
  apply-overrides render -c source/overrides.yaml --to rendered "$@"
