# A strategic merge patch for Argo CD's repo-server. Replace the image with your build of the sidecar target.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: argocd-repo-server
spec:
  template:
    spec:
      containers:
        - name: apply-overrides
          image: registry.corp/apply-overrides:0.3.0-sidecar
          command: [/var/run/argocd/argocd-cmp-server]
          env:
            # Mount a release store here, or let it fill with APPLY_OVERRIDES_FETCH=1.
            - name: APPLY_OVERRIDES_RELEASES
              value: /releases
          securityContext:
            runAsNonRoot: true
            runAsUser: 999
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities:
              drop: [ALL]
            seccompProfile:
              type: RuntimeDefault
          volumeMounts:
            - { name: var-files, mountPath: /var/run/argocd }
            - { name: plugins, mountPath: /home/argocd/cmp-server/plugins }
            - { name: apply-overrides-tmp, mountPath: /tmp }
            - { name: apply-overrides-releases, mountPath: /releases }
      volumes:
        - { name: apply-overrides-tmp, emptyDir: {} }
        - { name: apply-overrides-releases, emptyDir: {} }
