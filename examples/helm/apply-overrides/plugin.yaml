# A post-renderer for Helm 4. It runs the apply-overrides on PATH.
apiVersion: v1
type: postrenderer/v1
name: apply-overrides
version: 0.3.0
runtime: subprocess
runtimeConfig:
  platformCommand:
    - command: apply-overrides
      args: [render]
