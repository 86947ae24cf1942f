# The vendor's release 1.0.
apiVersion: v1
kind: ServiceAccount
metadata: { name: archive, namespace: archive }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: { name: archive }
rules:
  - { apiGroups: [""], resources: [pods], verbs: [get, list] }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: { name: archive }
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: archive }
subjects: [{ kind: ServiceAccount, name: archive, namespace: archive }]
---
apiVersion: v1
kind: ConfigMap
metadata: { name: archive, namespace: archive }
data:
  skipNamespaces: kube-system
---
apiVersion: v1
kind: Service
metadata: { name: archive, namespace: archive }
spec:
  selector: { app: archive }
  ports: [{ name: http, port: 80, targetPort: 8080 }]
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: archive, namespace: archive }
spec:
  selector:
    matchLabels: { app: archive }
  template:
    metadata:
      labels: { app: archive, app.kubernetes.io/version: "1.0" }
    spec:
      serviceAccountName: archive
      containers:
        - name: archive
          image: example.com/acme/archive:1.0
      volumes:
        - name: index
          persistentVolumeClaim: { claimName: index }
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: { name: index, namespace: archive }
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests: { storage: 10Gi }
