apiVersion: apply-overrides.dev/v1alpha1
kind: Overrides
metadata:
  name: backups
spec:
  registry:
    mirrors: { "*": registry.corp/mirror }
    allow: [registry.corp]
  workloads:
    - name: backup-operator
      replicas: 2
      pod:
        containers:
          - name: "*"
            env: [{ name: CLUSTER, value: "${CLUSTER}" }]
