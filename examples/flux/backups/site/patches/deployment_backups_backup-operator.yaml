# Generated, so do not edit. To refresh it, run: apply-overrides compile backups/upstream.yaml -c backups/overrides.yaml --to backups/site
# image: example.com/backup/operator is renamed under images
- {op: test, path: "(Deployment backup-operator changed, compile again) /spec/template/spec/containers/0/name", value: operator}
- {op: test, path: "(Deployment backup-operator changed, compile again) /spec/template/spec/containers/-1/name", value: operator}
- {op: test, path: "(Deployment backup-operator changed, compile again) /spec/template/spec/containers/0/args", value: [--snapshot-image=example.com/backup/snapshot:3.1.0]}
- {op: test, path: "(Deployment backup-operator changed, compile again) /spec/template/spec/containers/0/env", value: null}
- {op: test, path: "(Deployment backup-operator changed, compile again) /spec/replicas", value: null}
- {op: test, path: "(Deployment backup-operator changed, compile again) /spec/template/spec/initContainers", value: null}
# spec.registry.mirrors["*"]
- {op: replace, path: /spec/template/spec/containers/0/args/0, value: --snapshot-image=registry.corp/mirror/example.com/backup/snapshot:3.1.0}
# spec.workloads[0].pod.containers[0].env
- {op: add, path: /spec/template/spec/containers/0/env, value: [{name: CLUSTER, value: "\x24{CLUSTER}"}]}
# spec.workloads[0].replicas
- {op: add, path: /spec/replicas, value: 2}
