apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata:
  name: gateway
  namespace: gateway
spec:
  interval: 1h
  chart:
    spec:
      chart: gateway-operator
      version: 0.3.0
      sourceRef: { kind: HelmRepository, name: vendor }
  values:
    image: example.com/gateway/operator # The chart's default, which the config mirrors.
  postRenderers:
    - kustomize:
        patches:
          - target:
              kind: Deployment
              namespace: gateway
              name: gateway-operator
            patch: |
              # Generated, so do not edit. To refresh it, run: apply-overrides compile ../helm/chart -c gateway/overrides.yaml --into gateway/release.yaml --kube-version 1.34.0
              # Mark what upstream had when this was compiled.
              - {op: add, path: /metadata/annotations/apply-overrides.dev~1known, value: ""}
          - target:
              kind: Deployment|StatefulSet|ReplicaSet|ReplicationController|Rollout|DaemonSet|Job|CronJob|Pod|PodTemplate
              annotationSelector: "!apply-overrides.dev/known,!config.kubernetes.io/local-config,helm.sh/hook notin (test,test-success,test-failure)"
            patch: |
              # Fail on anything else.
              - {op: test, path: "/a resource is new or renamed, so run apply-overrides compile again", value: true}
          - target:
              group: apps
              kind: Deployment
              namespace: gateway
              name: gateway-operator
            patch: |
              # image: example.com/gateway/operator is renamed under images
              - {op: test, path: "(Deployment gateway-operator changed, compile again) /spec/template/spec/containers/0/name", value: operator}
              - {op: test, path: "(Deployment gateway-operator changed, compile again) /spec/template/spec/containers/-1/name", value: operator}
              - {op: test, path: "(Deployment gateway-operator changed, compile again) /spec/template/spec/priorityClassName", value: null}
              - {op: test, path: "(Deployment gateway-operator changed, compile again) /spec/template/spec/initContainers", value: null}
              # spec.workloads[0].pod.priorityClassName
              - {op: add, path: /spec/template/spec/priorityClassName, value: platform-critical}
          - target:
              annotationSelector: apply-overrides.dev/known
            patch: |
              # Take the marks off.
              - {op: remove, path: /metadata/annotations/apply-overrides.dev~1known}
        images:
          - name: example.com/gateway/operator
            newName: registry.corp/mirror/example.com/gateway/operator
