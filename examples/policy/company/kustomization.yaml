# A folder, so that an application's kustomization may name it from outside its own.
resources:
  - policy.yaml
