apiVersion: apply-overrides.dev/v1alpha1
kind: Overrides
metadata:
  name: gateway
spec:
  registry:
    mirrors: { "*": registry.corp/mirror }
    allow: [registry.corp]
  workloads:
    - name: gateway-operator
      pod: { priorityClassName: platform-critical }
