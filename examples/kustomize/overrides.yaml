apiVersion: apply-overrides.dev/v1alpha1
kind: Overrides
metadata:
  name: production
  annotations:
    # In this checkout. With the package installed, the path is just apply-overrides.
    config.kubernetes.io/function: |
      exec:
        path: ../../dist/apply-overrides.cjs
spec:
  registry:
    overrides:
      - { workload: storefront, container: server, image: "registry.corp/shop/storefront:2.4.0-fips" }
  workloads:
    - name: storefront
      replicas: 3
      pod:
        containers:
          - name: server
            resources:
              limits: { cpu: null, memory: 256Mi }
  services:
    - name: storefront
      annotations: { example.com/internal: "true" }
  podDisruptionBudgets:
    - name: storefront
      maxUnavailable: 1
  namespace:
    labels: { pod-security.kubernetes.io/enforce: baseline }
  remove:
    - { kind: Deployment, name: demo-data }
