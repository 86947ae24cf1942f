# For every apply but the first, with kubectl or another tool that has no ignoreDifferences. It leaves out what
# Eventing's controller sets on the PingSource adapter.
apiVersion: apply-overrides.dev/v1alpha1
kind: Overrides
metadata:
  name: reapply
spec:
  patches:
    - target: { kind: Deployment, name: pingsource-mt-adapter }
      merge:
        spec:
          replicas: null
          template:
            spec:
              containers:
                - name: dispatcher
                  env:
                    - { name: K_OBSERVABILITY_CONFIG, value: null }
                    - { name: K_SINK_TIMEOUT, value: null }
