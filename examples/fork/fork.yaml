# A copy of release 1.0 that was edited by hand.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: scanner
  namespace: security
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: scanner
rules:
  - apiGroups: [""]
    resources: [pods]
    verbs: [get, list]
  - apiGroups: [batch]
    resources: [jobs]
    verbs: [list]
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: scanner
  namespace: security
data:
  scanner.yaml: |
    interval: 1h
    report:
      format: json
      keep: 10
  skipNamespaces: kube-system,sandbox
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: scanner
  namespace: security
spec:
  selector:
    matchLabels:
      app: scanner
  template:
    metadata:
      labels:
        app: scanner
    spec:
      serviceAccountName: scanner
      priorityClassName: low
      containers:
        - name: scanner
          image: registry.corp/acme/scanner:1.0.0
          args:
            - --config=/etc/scanner/scanner.yaml
            - --offline
