# The vendor's release 1.1.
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
    resources: [pods, nodes]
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
      keep: 30
  skipNamespaces: kube-system,kube-node-lease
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
      priorityClassName: low
      containers:
        - name: scanner
          image: example.com/acme/scanner:1.1.0
          args:
            - --config=/etc/scanner/scanner.yaml
