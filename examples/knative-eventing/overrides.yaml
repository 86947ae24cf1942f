apiVersion: operator.knative.dev/v1beta1
kind: KnativeEventing
metadata:
  name: knative-eventing
  namespace: knative-eventing
  annotations:
    config.kubernetes.io/function: |
      exec:
        path: ../../dist/apply-overrides.cjs
spec:
  version: "1.23"
  registry:
    mirrors:
      "*": registry.corp/mirror
    allow:
      - registry.corp
  defaultBrokerClass: MTChannelBasedBroker
  sinkBindingSelectionMode: inclusion
  config:
    logging:
      loglevel.controller: debug
  workloads:
    - name: eventing-controller
      replicas: 2
      nodeSelector:
        pool: platform
