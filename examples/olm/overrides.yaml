apiVersion: apply-overrides.dev/v1alpha1
kind: Overrides
metadata:
  name: release
spec:
  registry:
    overrides:
      - { workload: queue-operator, container: manager, image: "registry.corp/queue/operator:0.9.0-1" }
    mirrors:
      example.com/queue: registry.corp/queue
  olm:
    containerImage: follow
