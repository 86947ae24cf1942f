apiVersion: apply-overrides.dev/v1alpha1
kind: Overrides
metadata:
  name: relay
  annotations:
    config.kubernetes.io/local-config: "true"
spec:
  config:
    relay:
      log-level: debug
  workloads:
    - name: "*"
      pod:
        containers:
          - name: "*"
            env: [{ name: HTTPS_PROXY, value: "http://proxy.corp:3128" }]
    - name: relay
      replicas: 2
      labels:
        team: messaging
      pod:
        containers:
          - name: relay
            env: [{ name: QUEUE_SIZE, value: "500" }]
