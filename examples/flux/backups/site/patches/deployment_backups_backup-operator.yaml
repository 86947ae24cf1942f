# Generated, so do not edit. To refresh it, run: apply-overrides compile backups/upstream.yaml -c backups/overrides.yaml --to backups/site
# Guards, which fail the build on a release that this does not fit
- {op: test, path: "(upstream changed, compile again) /spec/template/spec/containers/0/name", value: operator}
- {op: test, path: "(upstream changed, compile again) /spec/template/spec/containers/-1/name", value: operator}
- {op: test, path: "(upstream changed, compile again) /spec/template/spec/containers/0/image", value: example.com/backup/operator:3.1.0}
- {op: test, path: "(upstream changed, compile again) /spec/template/spec/containers/0/args", value: [--snapshot-image=example.com/backup/snapshot:3.1.0]}
- {op: test, path: "(upstream changed, compile again) /spec/template/spec/containers/0/env", value: null}
- {op: test, path: "(upstream changed, compile again) /spec/replicas", value: null}
- {op: test, path: "(upstream changed, compile again) /spec/template/spec/initContainers", value: null}
# overrides.yaml:7 spec.registry.mirrors["*"]
- {op: replace, path: /spec/template/spec/containers/0/image, value: registry.corp/mirror/example.com/backup/operator:3.1.0}
- {op: replace, path: /spec/template/spec/containers/0/args/0, value: --snapshot-image=registry.corp/mirror/example.com/backup/snapshot:3.1.0}
# overrides.yaml:15 spec.workloads[0].pod.containers[0].env
- {op: add, path: /spec/template/spec/containers/0/env, value: [{name: CLUSTER, value: "\x24{CLUSTER}"}]}
# overrides.yaml:11 spec.workloads[0].replicas
- {op: add, path: /spec/replicas, value: 2}
