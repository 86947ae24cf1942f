# Eventing under Argo CD. Its controller scales the PingSource adapter and fills in its variables, so a sync must leave
# those as they are in the cluster.
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: knative-eventing
  namespace: argocd
spec:
  project: default
  destination:
    server: https://kubernetes.default.svc
  source:
    repoURL: https://git.corp/platform/manifests.git
    targetRevision: main
    # This folder holds the KnativeEventing resource as overrides.yaml.
    path: knative-eventing
    plugin:
      name: apply-overrides
  ignoreDifferences:
    - group: apps
      kind: Deployment
      name: pingsource-mt-adapter
      jqPathExpressions:
        - .spec.replicas
        - .spec.template.spec.containers[].env[] | select(.name | startswith("K_"))
  syncPolicy:
    syncOptions:
      - ServerSideApply=true
      # Without this, the differences are only hidden, and each sync still undoes them.
      - RespectIgnoreDifferences=true
