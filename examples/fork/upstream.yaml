# The vendor's release 1.0.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: scanner
  namespace: scanner
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: scanner
rules:
  - apiGroups: [""]
    resources: [pods]
    verbs: [get, list]
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: scanner
  namespace: scanner
data:
  scanner.yaml: |
    interval: 1h
    report:
      format: text
      keep: 10
  skipNamespaces: kube-system
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: scanner
  namespace: scanner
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
      containers:
        - name: scanner
          image: example.com/acme/scanner:1.0.0
          args:
            - --config=/etc/scanner/scanner.yaml
