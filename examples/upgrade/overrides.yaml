apiVersion: apply-overrides.dev/v1alpha1
kind: Overrides
metadata:
  name: site
spec:
  config:
    archive:
      skipNamespaces: kube-system,sandbox
  additionalManifests:
    - inline:
        apiVersion: networking.k8s.io/v1
        kind: Ingress
        metadata: { name: archive, namespace: archive }
        spec:
          defaultBackend:
            service: { name: archive, port: { name: http } }
