apiVersion: apply-overrides.dev/v1alpha1
kind: Overrides
metadata:
  name: reports
spec:
  namespace:
    name: finance
  additionalManifests:
    - inline: { apiVersion: v1, kind: Namespace, metadata: { name: finance } }
