# Generated, so do not edit. To refresh it, run: apply-overrides render -c source/overrides.yaml --to rendered
apiVersion: v1
kind: ConfigMap
metadata:
  name: domains
  namespace: gateway
  annotations:
    apply-overrides.dev/source: Overrides/gateway
data:
  default: apps.corp
