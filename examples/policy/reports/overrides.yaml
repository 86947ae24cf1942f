apiVersion: apply-overrides.dev/v1alpha1
kind: Overrides
metadata:
  name: reports
spec:
  namespace:
    name: finance
  workloads:
    - name: reports
      labels: { policy.corp/non-root: "true" }
      # busybox runs as root unless it is given a user.
      pod: { securityContext: { runAsUser: 65532 } }
  additionalManifests:
    - inline: { apiVersion: v1, kind: Namespace, metadata: { name: finance } }
