# Generated, so do not edit. To refresh it, run: apply-overrides render -c source/overrides.yaml --to rendered
# Source: gateway-operator/templates/deployment.yaml
apiVersion: apps/v1
kind: Deployment
metadata:
  name: gateway-operator
  namespace: gateway
spec:
  selector:
    matchLabels:
      app: gateway-operator
  template:
    metadata:
      labels:
        app: gateway-operator
    spec:
      containers:
      - name: operator
        image: registry.corp/mirror/example.com/gateway/operator:0.3.0
        args: [--log-level, info]
        volumeMounts:
        - name: domains
          mountPath: /etc/gateway/domains
      volumes:
      - name: domains
        configMap:
          name: domains
