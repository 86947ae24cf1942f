# Changes that broke something else in the bundle, with no word.
move: &move { namespace: { name: platform } }
web: &web { workload: web, meta: { namespace: vendor } }
service:
  &service {
    apiVersion: v1,
    kind: Service,
    metadata: { name: web, namespace: vendor },
    spec: { selector: { app: web }, ports: [{ name: http, port: 80 }] },
  }
account: &account { apiVersion: v1, kind: ServiceAccount, metadata: { name: web, namespace: vendor } }
system: &system { workload: web, meta: { namespace: kube-system } }
settings: &settings { apiVersion: v1, kind: ConfigMap, metadata: { name: app }, data: { LEVEL: info } }
job:
  &job {
    apiVersion: batch/v1,
    kind: Job,
    metadata: { name: migrate },
    spec:
      {
        template:
          {
            spec:
              {
                restartPolicy: Never,
                containers:
                  [{ name: migrate, image: "example.com/migrate:1", envFrom: [{ configMapRef: { name: app } }] }],
              },
          },
      },
  }
front:
  &front {
    apiVersion: apps/v1,
    kind: Deployment,
    metadata: { name: web },
    spec:
      {
        selector: { matchLabels: { app: web } },
        template:
          {
            metadata: { labels: { app: web, part: front } },
            spec: { containers: [{ name: web, image: "example.com/web:2.0" }] },
          },
      },
  }
rooted:
  &rooted {
    workload: web,
    initContainers: [{ name: own-data, image: "example.com/sh:1", securityContext: { runAsUser: 0 } }],
  }
crd: &crd
  apiVersion: apiextensions.k8s.io/v1
  kind: CustomResourceDefinition
  metadata: { name: stores.example.com }
  spec:
    group: example.com
    scope: Namespaced
    names: { kind: Store, plural: stores }
    versions:
      - name: v1
        served: true
        storage: true
        schema:
          openAPIV3Schema:
            type: object
            properties:
              spec:
                type: object
                properties:
                  replicas: { type: integer }
                  version: { type: string }
                  mode: { type: string, enum: [fast, safe] }
                  extra: { type: object, x-kubernetes-preserve-unknown-fields: true }
                  peers:
                    {
                      type: array,
                      x-kubernetes-list-type: map,
                      x-kubernetes-list-map-keys: [host],
                      items:
                        {
                          type: object,
                          required: [host],
                          properties: { host: { type: string }, weight: { type: integer } },
                        },
                    }
store:
  &store {
    apiVersion: example.com/v1,
    kind: Store,
    metadata: { name: main },
    spec: { replicas: 1, extra: {}, peers: [{ host: a }, { host: b }] },
  }
cases:
  - name: out of kube-system, a binding stays with a Role that the bundle lacks
    spec: *move
    input:
      - *system
      - { apiVersion: v1, kind: ServiceAccount, metadata: { name: web, namespace: kube-system } }
      - {
          apiVersion: rbac.authorization.k8s.io/v1,
          kind: RoleBinding,
          metadata: { name: reader, namespace: kube-system },
          roleRef: { apiGroup: rbac.authorization.k8s.io, kind: Role, name: extension-apiserver-authentication-reader },
          subjects: [{ kind: ServiceAccount, name: web, namespace: kube-system }],
        }
    expect:
      {
        values:
          {
            RoleBinding/reader metadata.namespace: kube-system,
            "RoleBinding/reader subjects[web].namespace": platform,
          },
      }
  - name: out of kube-system, a subject that the bundle lacks stays
    spec: *move
    input:
      - *system
      - {
          apiVersion: rbac.authorization.k8s.io/v1,
          kind: ClusterRoleBinding,
          metadata: { name: scaler },
          roleRef: { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: metrics },
          subjects: [{ kind: ServiceAccount, name: horizontal-pod-autoscaler, namespace: kube-system }],
        }
    expect: { values: { "ClusterRoleBinding/scaler subjects[0].namespace": kube-system } }
  - name: out of kube-system, a webhook still spares it
    spec: *move
    input:
      - *system
      - {
          apiVersion: admissionregistration.k8s.io/v1,
          kind: ValidatingWebhookConfiguration,
          metadata: { name: hook },
          webhooks:
            [
              {
                name: a.example.com,
                namespaceSelector:
                  {
                    matchExpressions:
                      [{ key: kubernetes.io/metadata.name, operator: NotIn, values: [kube-system, kube-node-lease] }],
                  },
              },
            ],
        }
    expect: { has: kube-system }
  - name: a pod and its account move together
    spec: *move
    input:
      - { workload: web, serviceAccountName: web }
      - { apiVersion: v1, kind: ServiceAccount, metadata: { name: web, namespace: default } }
    expect: { values: { Deployment/web metadata.namespace: platform, ServiceAccount/web metadata.namespace: platform } }
  - name: a monitor's namespace selector moves
    spec: *move
    input:
      [
        *web,
        *service,
        {
          apiVersion: monitoring.coreos.com/v1,
          kind: ServiceMonitor,
          metadata: { name: web, namespace: vendor },
          spec: { namespaceSelector: { matchNames: [vendor] } },
        },
      ]
    expect: { quiet: true, lacks: vendor }
  - name: NAMESPACE/NAME of a resource that moved
    spec: *move
    input:
      [
        *service,
        {
          workload: web,
          meta: { namespace: vendor },
          containers: [{ name: web, image: "example.com/vendor/web:2.0", args: [--publish-service=vendor/web] }],
        },
      ]
    expect: { quiet: true, has: [--publish-service=platform/web, "example.com/vendor/web:2.0"] }
  - name: a mesh identity
    spec: *move
    input:
      [
        *web,
        *account,
        {
          apiVersion: security.istio.io/v1,
          kind: AuthorizationPolicy,
          metadata: { name: web, namespace: vendor },
          spec: { rules: [{ from: [{ source: { principals: [cluster.local/ns/vendor/sa/web] } }] }] },
        },
      ]
    expect: { quiet: true, has: ns/platform/sa/web }
  - name: the address of a Service that an operator makes later
    spec: *move
    input:
      [
        *web,
        {
          apiVersion: cert-manager.io/v1,
          kind: Certificate,
          metadata: { name: db, namespace: vendor },
          spec: { dnsNames: [db-rw.vendor.svc.cluster.local, "*.vendor.svc"] },
        },
      ]
    expect: { quiet: true, lacks: vendor }
  - name: an address inside a Secret is reported by its place
    spec: *move
    input:
      [
        *web,
        *service,
        {
          apiVersion: v1,
          kind: Secret,
          metadata: { name: sources, namespace: vendor },
          data: { url: aHR0cDovL3dlYi52ZW5kb3Iuc3ZjOjgw },
        },
      ]
    expect: { says: "dangling-reference.*Secret", has: aHR0cDovL3dlYi52ZW5kb3Iuc3ZjOjgw, never: "http://web" }
  - name: a form that no list knows
    spec: *move
    input:
      [
        *web,
        {
          apiVersion: v1,
          kind: ConfigMap,
          metadata: { name: app, namespace: vendor },
          data: { filters: "[*,kube-system,*] [Pod,vendor,*]" },
        },
      ]
    expect: { says: "dangling-reference.*filters" }
  - name: text that only looks like an address
    spec: *move
    input:
      [
        *service,
        {
          workload: web,
          meta: { namespace: vendor },
          containers:
            [
              {
                name: web,
                image: "example.com/web:2.0",
                args: [--file=/etc/web.vendor],
                envFrom: [{ configMapRef: { name: web.vendor } }],
              },
            ],
        },
        { apiVersion: v1, kind: ConfigMap, metadata: { name: web.vendor, namespace: vendor } },
      ]
    expect: { lacks: web.platform }
  - name: everywhere takes what would be reported
    spec: { namespace: { name: platform, everywhere: true } }
    input:
      [
        {
          workload: web,
          meta: { namespace: vendor },
          containers:
            [{ name: web, image: "example.com/vendor/web:2.0", args: [--watch-namespace=vendor, --spare, vendor] }],
        },
      ]
    expect: { quiet: true, has: [--watch-namespace=platform, "example.com/vendor/web:2.0"] }
  - name: an edit that made up for the move still passes
    spec:
      {
        namespace: { name: platform },
        edits:
          [{ target: { kind: ServiceMonitor }, path: spec.namespaceSelector, replace: { from: vendor, to: platform } }],
      }
    input:
      [
        *web,
        {
          apiVersion: monitoring.coreos.com/v1,
          kind: ServiceMonitor,
          metadata: { name: web, namespace: vendor },
          spec: { namespaceSelector: { matchNames: [vendor] } },
        },
      ]
    expect: { lacks: vendor }

  - name: a label takes pods out of their NetworkPolicy
    spec: { labels: { part: shop } }
    input:
      [
        *front,
        {
          apiVersion: networking.k8s.io/v1,
          kind: NetworkPolicy,
          metadata: { name: guard },
          spec: { podSelector: { matchLabels: { part: front } } },
        },
      ]
    expect: { says: "selector-mismatch.*guard" }
  - name: a label takes a Service away from its monitor
    spec: { labels: { part: shop } }
    input:
      - {
          apiVersion: v1,
          kind: Service,
          metadata: { name: web, labels: { part: front } },
          spec: { ports: [{ port: 80 }] },
        }
      - {
          apiVersion: monitoring.coreos.com/v1,
          kind: ServiceMonitor,
          metadata: { name: watch },
          spec: { selector: { matchLabels: { part: front } } },
        }
    expect: { says: "selector-mismatch.*watch" }
  - name: a label puts a Job's pods behind a Service
    spec: { labels: { app: web } }
    input:
      [
        { workload: web },
        *job,
        {
          apiVersion: v1,
          kind: Service,
          metadata: { name: web },
          spec: { selector: { app: web }, ports: [{ port: 80 }] },
        },
      ]
    expect: { says: migrate }
  - name: a removed ConfigMap that a pod reads
    spec: { remove: [{ kind: ConfigMap, name: app }] }
    input: [*settings, *job]
    expect: { says: "dangling-reference.*migrate" }
  - name: a changed port that an Ingress names
    spec: { edits: [{ target: { kind: Service }, path: "spec.ports[http].port", set: 8080 }] }
    input:
      [
        *service,
        {
          apiVersion: networking.k8s.io/v1,
          kind: Ingress,
          metadata: { name: door, namespace: vendor },
          spec: { defaultBackend: { service: { name: web, port: { number: 80 } } } },
        },
      ]
    expect: { says: "dangling-reference.*door" }
  - name: a reference that was loose already is not ours to report
    spec: { labels: { team: a } }
    input:
      [
        *job,
        {
          apiVersion: policy/v1,
          kind: PodDisruptionBudget,
          metadata: { name: keep },
          spec: { maxUnavailable: 1, selector: { matchLabels: { app: none } } },
        },
      ]
    expect: { quiet: true }
  - name: a glob drops a shipped node selector
    spec: { workloads: [{ name: "*", nodeSelector: { pool: infra } }] }
    input: [{ workload: web, nodeSelector: { kubernetes.io/os: linux } }]
    expect: { says: "pod.nodeSelector" }

  - name: a container's default does not beat the pod's own value
    spec:
      { workloads: [{ name: "*", podDefaults: { containers: [{ name: "*", securityContext: { runAsUser: 1000 } }] } }] }
    input: [{ workload: db, securityContext: { runAsUser: 999 } }]
    expect: { values: { "Deployment/db pod.containers[db].securityContext.runAsUser": null } }
  - name: a default leaves the vendor's probe whole
    spec:
      {
        workloads:
          [
            {
              name: "*",
              podDefaults:
                {
                  containers:
                    [{ name: "*", readinessProbe: { httpGet: { path: /healthz, port: 8443, scheme: HTTPS } } }],
                },
            },
          ],
      }
    input:
      [
        {
          workload: web,
          containers: [{ name: web, image: "example.com/web:2.0", readinessProbe: { httpGet: { port: 80 } } }],
        },
      ]
    expect: { values: { "Deployment/web pod.containers[web].readinessProbe.httpGet": { port: 80 } } }
  - name: no non-root default above a container that runs as root
    spec: { workloads: [{ name: "*", podDefaults: { securityContext: { runAsNonRoot: true } } }] }
    input: [*rooted]
    expect: { values: { Deployment/web pod.securityContext.runAsNonRoot: null } }
  - name: no default that the server refuses beside CAP_SYS_ADMIN, or on Windows
    spec:
      {
        workloads:
          [
            {
              name: "*",
              podDefaults: { containers: [{ name: "*", securityContext: { allowPrivilegeEscalation: false } }] },
            },
          ],
      }
    input:
      [
        {
          workload: mount,
          containers:
            [
              {
                name: mount,
                image: "example.com/mount:1",
                securityContext: { capabilities: { add: [CAP_SYS_ADMIN] } },
              },
            ],
        },
        { workload: agent, os: { name: windows } },
      ]
    expect: { lacks: allowPrivilegeEscalation }
  - name: a new profile type replaces the old one whole
    spec: { workloads: [{ name: web, pod: { securityContext: { seccompProfile: { type: RuntimeDefault } } } }] }
    input: [{ workload: web, securityContext: { seccompProfile: { type: Localhost, localhostProfile: web.json } } }]
    expect: { values: { Deployment/web pod.securityContext.seccompProfile: { type: RuntimeDefault } } }
  - name: an inline resource is checked like an edit
    spec:
      {
        additionalManifests:
          [{ inline: { apiVersion: v1, kind: Service, metadata: { name: x }, spec: { prots: [{ port: 80 }] } } }],
      }
    input: [{ workload: web }]
    expect: { either: [{ says: prots }, { exit: 1, says: prots }] }

  - name: no checksum on a Job, whose template cannot change
    spec: { checksums: true }
    input: [*settings, *job]
    expect: { lacks: apply-overrides.dev/checksum }
  - name: checksums of Secrets, less one workload
    spec: { checksums: { secrets: true, except: [{ name: hot }] } }
    input:
      - { apiVersion: v1, kind: Secret, metadata: { name: keys }, stringData: { KEY: example } }
      - { workload: web, volumes: [{ name: v, secret: { secretName: keys } }] }
      - { workload: hot, volumes: [{ name: v, secret: { secretName: keys } }] }
    expect:
      {
        quiet: true,
        has: apply-overrides.dev/checksum,
        values: { Deployment/hot spec.template.metadata.annotations: null },
      }
  - name: a native sidecar, before the vendor's init container, and mirrored
    spec:
      registry: { mirrors: { "*": m.example } }
      workloads:
        [{ name: web, sidecars: [{ name: proxy, image: "example.com/proxy:1", restartPolicy: Always, before: "*" }] }]
    input: [{ workload: web, initContainers: [{ name: migrate, image: "example.com/migrate:1" }] }]
    expect:
      {
        quiet: true,
        lacks: "before:",
        values:
          {
            "Deployment/web pod.initContainers[*].image":
              ["m.example/example.com/proxy:1", "m.example/example.com/migrate:1"],
          },
      }

  - name: a misspelt field of a custom resource
    spec: { edits: [{ target: { kind: Store }, path: spec.replcas, set: 2 }] }
    input: [*crd, *store]
    expect: { exit: 1, says: "replcas.*replicas" }
  - name: a value that the CRD does not allow
    spec: { patches: [{ target: { kind: Store }, merge: { spec: { mode: quick, replicas: three } } }] }
    input: [*crd, *store]
    expect: { exit: 1, says: [quick, "replicas"] }
  - name: the CRD stands in another file, and says that a number is text
    spec:
      {
        edits:
          [
            { target: { kind: Store }, path: spec.version, set: 2 },
            { target: { kind: Store }, path: spec.extra.anything, set: 1 },
          ],
      }
    call: render -c overrides.yaml --crds crds.yaml input.yaml
    files: { crds.yaml: [*crd] }
    input: [*store]
    expect: { quiet: true, lacks: CustomResourceDefinition, values: { Store/main spec.version: "2" } }
  - name: a patch drops an entry of a list that the CRD keys
    spec: { patches: [{ target: { kind: Store }, merge: { spec: { peers: [{ host: a, weight: 2 }] } } }] }
    input: [*crd, *store]
    expect: { says: peers }
