apiVersion: apps/v1
kind: Deployment
metadata:
  name: backup-operator
  namespace: backups
spec:
  selector:
    matchLabels: { app: backup-operator }
  template:
    metadata:
      labels: { app: backup-operator }
    spec:
      containers:
        - name: operator
          image: example.com/backup/operator:3.1.0
          args:
            - --snapshot-image=example.com/backup/snapshot:3.1.0
            - --cache=redis:6379
          env:
            - name: RESTORE_IMAGE
              value: example.com/backup/restore:3.1.0
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: backup-jobs
  namespace: backups
data:
  verify.yaml: |
    containers:
    - name: verify
      image: busybox:1.36
      command: [sha256sum, -c, /backup/sums]
