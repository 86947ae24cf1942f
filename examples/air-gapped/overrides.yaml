apiVersion: apply-overrides.dev/v1alpha1
kind: Overrides
metadata:
  name: air-gap
spec:
  registry:
    mirrors:
      "*": registry.corp/mirror
    imagePullSecrets:
      - name: corp-pull
    allow:
      - registry.corp
