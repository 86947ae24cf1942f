apiVersion: operators.coreos.com/v1alpha1
kind: ClusterServiceVersion
metadata:
  name: queue-operator.v0.9.0
  namespace: operators
  annotations:
    # Stale: the operator below is 0.9.0.
    containerImage: example.com/queue/operator:0.8.0
    alm-examples: |
      [{"apiVersion": "queue.example.com/v1", "kind": "Queue", "metadata": {"name": "sample"},
        "spec": {"repository": "example.com/queue", "image": "broker", "version": "5.2"}}]
spec:
  displayName: Queue Operator
  version: 0.9.0
  relatedImages:
    - { name: operator, image: "example.com/queue/operator:0.9.0" }
    - { name: broker, image: "example.com/queue/broker:5.2" }
  install:
    strategy: deployment
    spec:
      deployments:
        - name: queue-operator
          spec:
            selector:
              matchLabels: { app: queue-operator }
            template:
              metadata:
                labels: { app: queue-operator }
              spec:
                containers:
                  - name: manager
                    image: example.com/queue/operator:0.9.0
                    env:
                      - name: RELATED_IMAGE_BROKER
                        value: example.com/queue/broker:5.2
