apiVersion: apply-overrides.dev/v1alpha1
kind: Overrides
metadata:
  name: derived
  annotations:
    config.kubernetes.io/function: "exec: {path: apply-overrides}" # without --enable-exec, kustomize skips this in silence
spec:
  namespace:
    name: security
  registry:
    mirrors:
      example.com: registry.corp
  config:
    scanner:
      skipNamespaces: kube-system,sandbox
  workloads:
    - name: scanner
      pod:
        priorityClassName: low
      args:
        - container: scanner
          args: [--offline]
  edits:
    - target: {kind: ClusterRole, name: scanner}
      path: rules
      add:
        - apiGroups: [batch]
          resources: [jobs]
          verbs: [list]
    - target: {kind: ConfigMap, name: scanner}
      path: data["scanner.yaml"].report.format
      set: json
