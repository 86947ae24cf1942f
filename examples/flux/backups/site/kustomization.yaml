# Generated, so do not edit. To refresh it, run: apply-overrides compile backups/upstream.yaml -c backups/overrides.yaml --to backups/site
# Use it from a kustomization of its own, which lists only upstream under resources, and this folder under components.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
  - target: {kind: Deployment, namespace: backups, name: backup-operator}
    patch: |
      # Mark what upstream had when this was compiled.
      - {op: add, path: /metadata/annotations/apply-overrides.dev~1known, value: ""}
  - target: {kind: Deployment|StatefulSet|ReplicaSet|ReplicationController|Rollout|DaemonSet|Job|CronJob|Pod|PodTemplate, annotationSelector: "!apply-overrides.dev/known,!config.kubernetes.io/local-config"}
    patch: |
      # Fail on anything else.
      - {op: test, path: "/a resource is new or renamed, so run apply-overrides compile again", value: true}
  - target: {group: apps, kind: Deployment, namespace: backups, name: backup-operator}
    path: patches/deployment_backups_backup-operator.yaml
  - target: {annotationSelector: apply-overrides.dev/known}
    patch: |
      # Take the marks off.
      - {op: remove, path: /metadata/annotations/apply-overrides.dev~1known}
images:
  - name: example.com/backup/operator
    newName: registry.corp/mirror/example.com/backup/operator
# These change nothing. They fail the build on an image from another repository.
replacements:
  - source: {kind: Deployment, namespace: backups, name: backup-operator, fieldPath: kind, options: {delimiter: Deployment}}
    targets:
      - select: {kind: Deployment, namespace: backups, name: backup-operator}
        fieldPaths: ["spec.template.spec.containers.[image=^\\W?registry.corp/mirror/example.com/backup/operator(:|@|\\W?$)|(Deployment backup-operator changed, compile again)].image"]
        options: {delimiter: registry.corp/mirror/example.com/backup/operator}
