# Selecting, pods, edits, the whole bundle, and parts of an image.
rules: &role
  apiVersion: rbac.authorization.k8s.io/v1
  kind: ClusterRole
  metadata: { name: controller }
  rules:
    - { apiGroups: [""], resources: [services], verbs: [get] }
    - { apiGroups: [""], resources: [pods, events], verbs: [get, delete] }
service:
  &service {
    apiVersion: v1,
    kind: Service,
    metadata: { name: web },
    spec: { ports: [{ name: http, port: 80 }, { name: metrics, port: 9090 }] },
  }
cases:
  - name: by label, with an exception
    spec: { workloads: [{ name: "*", labelSelector: "tier in (web, api)", except: [{ name: b }], replicas: 2 }] }
    input:
      [
        { workload: a, meta: { labels: { tier: web } } },
        { workload: b, meta: { labels: { tier: api } } },
        { workload: c },
      ]
    expect:
      { values: { Deployment/a spec.replicas: 2, Deployment/b spec.replicas: null, Deployment/c spec.replicas: null } }
  - name: keep only one kind
    spec: { remove: [{ name: "*", except: [{ kind: ClusterRole }] }] }
    input: [*role, { workload: web }]
    expect: { has: ClusterRole, lacks: Deployment }
  - name: a policy on an application that it does not fit
    spec:
      {
        optional: true,
        registry: { mirrors: { quay.io: m.example/q } },
        namespace: { labels: { a: b } },
        workloads: [{ name: "*", priorityClassName: low }],
      }
    input: [*role]
    expect: { quiet: true }
  - name: a typo in a policy
    spec: { optional: true, registry: { alow: [m.example] } }
    input: [{ workload: web }]
    expect: { exit: 1, says: allow }
  - name: a setting for one of several configs
    spec: [{ workloads: [{ name: web, replicas: 2 }] }, { registry: { mirrors: { "*": m.example } } }]
    command: render --set site-0:workloads.web.replicas=5
    input: [{ workload: web }]
    expect: { values: { Deployment/web spec.replicas: 5 } }
  - name: pod adds and keeps what is shipped
    spec:
      workloads:
        - name: web
          pod:
            nodeSelector: { pool: infra }
            tolerations: [{ key: spot, operator: Exists }]
            containers: [{ name: web, args: [--source=crd], envFrom: [{ secretRef: { name: proxy } }] }]
    input:
      - workload: web
        nodeSelector: { kubernetes.io/os: linux }
        tolerations: [{ key: shipped, operator: Exists }]
        containers:
          [
            {
              name: web,
              image: "example.com/web:2.0",
              args: [--source=service],
              envFrom: [{ configMapRef: { name: own } }],
            },
          ]
    expect:
      quiet: true
      values:
        Deployment/web pod.nodeSelector: { kubernetes.io/os: linux, pool: infra }
        Deployment/web pod.tolerations[*].key: [shipped, spot]
        Deployment/web pod.containers[web].args: [--source=service, --source=crd]
        Deployment/web pod.containers[web].envFrom: [{ configMapRef: { name: own } }, { secretRef: { name: proxy } }]
  - name: every container of every kind
    spec:
      {
        workloads:
          [{ name: "*", pod: { containers: [{ name: "*", securityContext: { allowPrivilegeEscalation: false } }] } }],
      }
    input:
      - { workload: web, initContainers: [{ name: init, image: "example.com/init:1" }] }
      - {
          apiVersion: batch/v1,
          kind: CronJob,
          metadata: { name: j },
          spec:
            { jobTemplate: { spec: { template: { spec: { containers: [{ name: j, image: "example.com/j:1" }] } } } } },
        }
      - *role
    expect:
      values:
        Deployment/web pod.initContainers[init].securityContext: { allowPrivilegeEscalation: false }
        CronJob/j spec.jobTemplate.spec.template.spec.containers[j].securityContext: { allowPrivilegeEscalation: false }
        ClusterRole/controller spec: null
  - name: a misspelt container adds none
    spec: { workloads: [{ name: web, pod: { containers: [{ name: wbe, imagePullPolicy: Always }] } }] }
    input: [{ workload: web }]
    expect: { exit: 1, says: unmatched }
  - name: defaults fill gaps, and do not cross a limit
    spec:
      {
        workloads:
          [
            {
              name: "*",
              podDefaults: { containers: [{ name: "*", resources: { requests: { cpu: 50m, memory: 64Mi } } }] },
            },
          ],
      }
    input:
      - { workload: a, containers: [{ name: a, image: "example.com/a:1", resources: { requests: { cpu: 100m } } }] }
      - { workload: b, containers: [{ name: b, image: "example.com/b:1", resources: { limits: { memory: 32Mi } } }] }
    expect:
      values:
        Deployment/a pod.containers[a].resources.requests: { cpu: 100m, memory: 64Mi }
        Deployment/b pod.containers[b].resources.requests: { cpu: 50m }
  - name: a sidecar comes last, and the general rules reach it
    spec:
      registry: { mirrors: { "*": m.example } }
      env: [{ name: HTTPS_PROXY, value: p }]
      workloads: [{ name: web, sidecars: [{ name: logs, image: "quay.io/s/logs:1" }] }]
    input: [{ workload: web }]
    expect:
      {
        values:
          {
            "Deployment/web pod.containers[1]":
              { name: logs, image: "m.example/quay.io/s/logs:1", env: [{ name: HTTPS_PROXY, value: p }] },
          },
      }
  - name: flags go
    spec: { workloads: [{ name: web, args: [{ container: web, remove: [--profiling, --source=ingress] }] }] }
    input:
      [
        {
          workload: web,
          containers:
            [{ name: web, image: "example.com/web:2.0", args: [--source=service, --profiling=true, --source=ingress] }],
        },
      ]
    expect: { values: { "Deployment/web pod.containers[web].args": [--source=service] } }
  - name: one more rule, and one verb less
    spec:
      edits:
        - {
            target: { kind: ClusterRole },
            path: rules,
            add: [{ apiGroups: [""], resources: [secrets], verbs: [list] }],
          }
        - { target: { kind: ClusterRole }, path: "rules[resources=pods].verbs", remove: [delete] }
    input: [*role]
    expect: { values: { "ClusterRole/controller rules[*].verbs": [[get], [get], [list]] } }
  - name: a port by name, and by the number that changes
    spec:
      edits:
        - { target: { kind: Service }, path: "spec.ports[http].port", set: 8080 }
        - { target: { kind: Service }, path: "spec.ports[port=9090].port", set: 9091 }
    input: [*service]
    expect: { values: { "Service/web spec.ports[*].port": [8080, 9091] } }
  - name: a path that finds nothing
    spec: { edits: [{ target: { kind: Service }, path: "spec.ports[htpp].port", set: 8080 }] }
    input: [*service]
    expect: { exit: 1, says: "unmatched.*http" }
  - name: inside JSON, YAML and plain text
    spec:
      edits:
        - { target: { name: app }, path: 'data["app.json"].server.timeout', set: 30 }
        - { target: { name: app }, path: 'data["app.yaml"].jobs[b].targets', add: [two] }
        - { target: { name: app }, path: 'data["app.conf"]', replace: { from: "bind lo", to: "bind lo eth0" } }
    input: |
      apiVersion: v1
      kind: ConfigMap
      metadata:
        name: app
      data:
        app.json: |
          {"server": {"timeout": 5,   "port": 80}}
        app.yaml: |
          # keep me
          jobs:
          - name: a
          - name: b
            targets:
            - one
        app.conf: |
          bind lo
          port 6379
    expect:
      has: "    # keep me\n"
      values:
        'ConfigMap/app data["app.json"]': "{\"server\": {\"timeout\": 30,   \"port\": 80}}\n"
        'ConfigMap/app data["app.yaml"].jobs[b].targets': [one, two]
        'ConfigMap/app data["app.conf"]': "bind lo eth0\nport 6379\n"
  - name: a rename, and the reference that it leaves behind
    spec: { edits: [{ target: { kind: ServiceAccount, name: old }, path: metadata.name, set: new }] }
    input:
      [{ apiVersion: v1, kind: ServiceAccount, metadata: { name: old } }, { workload: web, serviceAccountName: old }]
    expect: { says: old, values: { ServiceAccount/new kind: ServiceAccount } }
  - name: JSON Patch points to edits
    spec: { patches: [{ target: { kind: Service }, patch: [{ op: replace, path: /spec/ports/0/port, value: 81 }] }] }
    input: [*service]
    expect: { exit: 1, says: edits }
  - name: a bundle moves, with its references
    spec: { namespace: { name: platform } }
    input:
      - { apiVersion: v1, kind: Namespace, metadata: { name: vendor } }
      - {
          workload: web,
          meta: { namespace: vendor },
          containers: [{ name: web, image: "example.com/vendor/web:2.0", args: ["--peer=https://web.vendor.svc:443"] }],
        }
      - { apiVersion: v1, kind: Service, metadata: { name: web, namespace: vendor } }
      - { apiVersion: v1, kind: ServiceAccount, metadata: { name: web } }
      - {
          apiVersion: rbac.authorization.k8s.io/v1,
          kind: RoleBinding,
          metadata: { name: reader, namespace: kube-system },
          subjects: [{ kind: ServiceAccount, name: web, namespace: vendor }],
        }
      - {
          apiVersion: admissionregistration.k8s.io/v1,
          kind: ValidatingWebhookConfiguration,
          metadata: { name: hook, annotations: { cert-manager.io/inject-ca-from: vendor/cert } },
          webhooks: [{ name: a.example.com, clientConfig: { service: { name: web, namespace: vendor } } }],
        }
      - {
          apiVersion: cert-manager.io/v1,
          kind: Certificate,
          metadata: { name: cert, namespace: vendor },
          spec: { dnsNames: [web.vendor.svc.cluster.local] },
        }
      - *role
    expect:
      quiet: true
      values:
        Namespace/platform kind: Namespace
        Deployment/web pod.containers[web]:
          { name: web, image: "example.com/vendor/web:2.0", args: ["--peer=https://web.platform.svc:443"] }
        ServiceAccount/web metadata.namespace: platform
        RoleBinding/reader metadata.namespace: kube-system
        RoleBinding/reader subjects[web].namespace: platform
        ValidatingWebhookConfiguration/hook metadata:
          { name: hook, annotations: { cert-manager.io/inject-ca-from: platform/cert } }
        ValidatingWebhookConfiguration/hook webhooks[0].clientConfig.service.namespace: platform
        Certificate/cert spec.dnsNames: [web.platform.svc.cluster.local]
        ClusterRole/controller metadata.namespace: null
  - name: labels on everything but selectors
    spec: { labels: { cost-centre: "4711" } }
    input: [{ workload: web }, *role]
    expect:
      values:
        ClusterRole/controller metadata.labels: { cost-centre: "4711" }
        Deployment/web spec.template.metadata.labels: { app: web, cost-centre: "4711" }
        Deployment/web spec.selector.matchLabels: { app: web }
  - name: a checksum only where a ConfigMap is read
    spec: { checksums: true, config: { web: { LEVEL: debug } } }
    input:
      - {
          workload: web,
          containers: [{ name: web, image: "example.com/web:2.0", envFrom: [{ configMapRef: { name: web } }] }],
        }
      - { workload: other }
      - { apiVersion: v1, kind: ConfigMap, metadata: { name: web }, data: { LEVEL: info } }
    expect: { has: apply-overrides.dev/checksum, values: { Deployment/other spec.template.metadata.annotations: null } }
  - name: an inline resource is overridden too
    spec:
      {
        additionalManifests: [{ inline: { apiVersion: v1, kind: ConfigMap, metadata: { name: extra } } }],
        config: { extra: { k: v } },
      }
    input: [{ workload: web }]
    expect: { values: { ConfigMap/extra data: { k: v } } }
  - name: only the tag, and only the repository
    spec:
      {
        registry:
          { overrides: [{ from: example.com/a, tag: "3.0" }, { from: example.com/b, repository: m.example/bee }] },
      }
    input: [{ workload: a }, { workload: b }]
    expect:
      {
        quiet: true,
        values:
          {
            "Deployment/a pod.containers[a].image": "example.com/a:3.0",
            "Deployment/b pod.containers[b].image": "m.example/bee:2.0",
          },
      }
  - name: a registry that takes no deep paths
    spec: { registry: { mirrors: { "*": m.example/team }, maxDepth: 2 } }
    input: [{ workload: web, containers: [{ name: web, image: "quay.io/acme/web:2.0" }] }]
    expect: { values: { "Deployment/web pod.containers[web].image": "m.example/team/quay.io-acme-web:2.0" } }
