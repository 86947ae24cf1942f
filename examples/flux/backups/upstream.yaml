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
