apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: wiki
  namespace: argocd
spec:
  project: default
  destination:
    server: https://kubernetes.default.svc
  source:
    repoURL: https://git.corp/platform/manifests.git
    targetRevision: main
    path: examples/policy/wiki/vendor
    plugin:
      name: apply-overrides
      parameters:
        - name: config
          array: [../overrides.yaml, ../../company]
---
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: reports
  namespace: argocd
spec:
  project: default
  destination:
    server: https://kubernetes.default.svc
  source:
    repoURL: https://git.corp/platform/manifests.git
    targetRevision: main
    path: examples/policy/reports/chart
    plugin:
      name: apply-overrides
      parameters:
        - name: config
          array: [../overrides.yaml, ../../company]
