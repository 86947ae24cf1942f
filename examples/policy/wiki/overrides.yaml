apiVersion: apply-overrides.dev/v1alpha1
kind: Overrides
metadata:
  name: wiki
  annotations:
    config.kubernetes.io/local-config: "true"
    config.kubernetes.io/function: |
      exec:
        path: apply-overrides
spec:
  namespace:
    name: docs
  checksums: true
  workloads:
    - name: wiki
      labels: { policy.corp/non-root: "true" }
      args: [{ remove: [--telemetry] }]
      sidecars: [{ name: backup, image: "example.com/wiki/backup:2.4.0" }]
  edits:
    - target: { kind: ConfigMap, name: wiki }
      path: data["wiki.yaml"].uploads.maxMegabytes
      set: 50
