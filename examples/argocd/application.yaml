apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: backups
  namespace: argocd
spec:
  project: default
  destination:
    server: https://kubernetes.default.svc
    namespace: backups
  source:
    repoURL: https://git.corp/platform/manifests.git
    targetRevision: main
    path: examples/air-gapped
    plugin:
      name: apply-overrides
      parameters:
        - name: set
          map:
            workloads.backup-operator.replicas: "2"
