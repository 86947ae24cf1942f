apiVersion: apply-overrides.dev/v1alpha1
kind: Overrides
metadata:
  name: gateway
spec:
  workloads:
    - name: gateway-operator
      pod: { priorityClassName: platform-critical }
      args:
        - { container: operator, args: [--log-level=debug] }
      configMaps:
        - { name: corp-ca, mountPath: /etc/ssl/corp }
        - { name: routes, mountPath: /etc/gateway/routes }
        - name: domains
          mountPath: /etc/gateway/domains
          data:
            default: apps.corp
        - name: tracing
          mountPath: /etc/gateway/tracing
          enabled: false
          data:
            endpoint: collector.corp:4317
  edits:
    - target: { kind: Deployment, name: gateway-operator }
      path: spec.revisionHistoryLimit
      set: 3
