apiVersion: operator.knative.dev/v1beta1
kind: KnativeServing
metadata:
  name: knative-serving
  namespace: knative-serving
  annotations:
    config.kubernetes.io/function: |
      exec:
        path: ../../dist/apply-overrides.cjs
spec:
  version: "1.23"
  ingress:
    kourier:
      enabled: true
      service-type: ClusterIP
  config:
    network:
      ingress-class: kourier.ingress.networking.knative.dev
      domain-template: "{{.Name}}-{{.Namespace}}.{{.Domain}}"
  controller-custom-certs:
    type: ConfigMap
    name: corp-ca
