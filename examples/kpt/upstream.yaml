# The mail relay, as its makers ship it.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: relay
  namespace: mail
spec:
  replicas: 1 # raise this for production
  selector:
    matchLabels: &labels
      app: relay
  template:
    metadata:
      labels: *labels
    spec:
      containers:
        - name: relay
          image: example.com/mail/relay:1.8.2
          env:
            - name: QUEUE_SIZE
              value: "100"
      volumes:
        - name: settings
          configMap:
            name: config-relay
            defaultMode: 0644
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: config-relay
  namespace: mail
data:
  log-level: info
  tls: "on"
