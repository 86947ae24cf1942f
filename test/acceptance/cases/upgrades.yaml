# Reports that gave a false all-clear, and derived configs that no one would commit.
gate: &gate compare -c overrides.yaml old.yaml new.yaml --exit-code
json: &json compare -c overrides.yaml old.yaml new.yaml -o json
derive: &derive derive old.yaml fork.yaml
crd:
  &crd {
    apiVersion: apiextensions.k8s.io/v1,
    kind: CustomResourceDefinition,
    metadata: { name: widgets.example.com },
    spec:
      {
        group: example.com,
        scope: Namespaced,
        names: { kind: Widget, plural: widgets },
        versions: [{ name: v1, served: true, storage: true }],
      },
  }
account: &account { apiVersion: v1, kind: ServiceAccount, metadata: { name: web, namespace: vendor } }
binding:
  &binding {
    apiVersion: rbac.authorization.k8s.io/v1,
    kind: ClusterRoleBinding,
    metadata: { name: web },
    roleRef: { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: web },
    subjects: [{ kind: ServiceAccount, name: web, namespace: vendor }],
  }
cases:
  - name: a dropped stored version is mended by a migration
    spec: {}
    call: *gate
    files:
      old.yaml:
        [
          {
            apiVersion: apiextensions.k8s.io/v1,
            kind: CustomResourceDefinition,
            metadata: { name: widgets.example.com },
            spec:
              {
                group: example.com,
                scope: Namespaced,
                names: { kind: Widget, plural: widgets },
                versions: [{ name: v1beta1, served: true, storage: true }],
              },
          },
        ]
      new.yaml: [*crd]
    expect: { exit: 3, has: [v1beta1, migrat], lacks: made afresh }
  - name: a CRD and a claim leave the bundle
    spec: {}
    call: *json
    files:
      {
        old.yaml: [{ workload: web }, *crd, { apiVersion: v1, kind: PersistentVolumeClaim, metadata: { name: data } }],
        new.yaml: [{ workload: web }],
      }
    expect: { values: { dataLoss.length: 2 } }
    next: { call: *gate, expect: { exit: 3 } }
  - name: a version goes that the config's own resource uses
    spec:
      { additionalManifests: [{ inline: { apiVersion: example.com/v1beta1, kind: Widget, metadata: { name: mine } } }] }
    call: *gate
    files:
      old.yaml:
        [
          {
            apiVersion: apiextensions.k8s.io/v1,
            kind: CustomResourceDefinition,
            metadata: { name: widgets.example.com },
            spec:
              {
                group: example.com,
                scope: Namespaced,
                names: { kind: Widget, plural: widgets },
                versions: [{ name: v1beta1, served: true, storage: false }, { name: v1, served: true, storage: true }],
              },
          },
        ]
      new.yaml: [*crd]
    expect: { exit: 3, has: mine }
  - name: upstream renames the Service behind my Ingress
    spec:
      {
        additionalManifests:
          [
            {
              inline:
                {
                  apiVersion: networking.k8s.io/v1,
                  kind: Ingress,
                  metadata: { name: door },
                  spec: { defaultBackend: { service: { name: web, port: { number: 80 } } } },
                },
            },
          ],
      }
    call: *json
    files:
      old.yaml: [{ apiVersion: v1, kind: Service, metadata: { name: web }, spec: { ports: [{ port: 80 }] } }]
      new.yaml: [{ apiVersion: v1, kind: Service, metadata: { name: web-ui }, spec: { ports: [{ port: 80 }] } }]
    expect: { has: door, values: { broken.length: 1 } }
    next: { call: *gate, expect: { exit: 3 } }
  - name: upstream drops the text that an edit replaces
    spec: { edits: [{ target: { name: app }, path: data.notes, replace: { from: debug, to: info } }] }
    call: *json
    files:
      old.yaml:
        [{ apiVersion: v1, kind: ConfigMap, metadata: { name: app }, data: { notes: "level=debug\nfallback=info\n" } }]
      new.yaml:
        [{ apiVersion: v1, kind: ConfigMap, metadata: { name: app }, data: { notes: "level=trace\nfallback=info\n" } }]
    expect: { values: { unmatched.length: 1 } }
  - name: new rights and a privileged container, with no config
    call: compare old.yaml new.yaml -o markdown
    files:
      old.yaml:
        [
          *account,
          *binding,
          {
            apiVersion: rbac.authorization.k8s.io/v1,
            kind: ClusterRole,
            metadata: { name: web },
            rules: [{ apiGroups: [""], resources: [pods], verbs: [get] }],
          },
          { workload: web },
        ]
      new.yaml:
        [
          *account,
          *binding,
          {
            apiVersion: rbac.authorization.k8s.io/v1,
            kind: ClusterRole,
            metadata: { name: web },
            rules: [{ apiGroups: [""], resources: [pods, secrets], verbs: [get] }],
          },
          {
            workload: web,
            containers: [{ name: web, image: "example.com/web:2.0", securityContext: { privileged: true } }],
          },
        ]
    expect: { has: [secrets, privileged] }
    next:
      - { call: compare old.yaml new.yaml -o json, expect: { values: { privileges.length: 2 } } }
      - { call: compare old.yaml new.yaml --fail-on privileges, expect: { exit: 3 } }
  - name: rules that are only regrouped gain nothing
    call: compare old.yaml new.yaml -o json
    files:
      old.yaml:
        [
          *account,
          *binding,
          {
            apiVersion: rbac.authorization.k8s.io/v1,
            kind: ClusterRole,
            metadata: { name: web },
            rules: [{ apiGroups: [""], resources: [pods, secrets], verbs: ["*"] }],
          },
        ]
      new.yaml:
        [
          *account,
          *binding,
          {
            apiVersion: rbac.authorization.k8s.io/v1,
            kind: ClusterRole,
            metadata: { name: web },
            rules:
              [
                { apiGroups: [""], resources: [secrets], verbs: [get] },
                { apiGroups: [""], resources: [pods], verbs: [list] },
              ],
          },
        ]
    expect: { values: { privileges: [] } }
  - name: every other change can be seen
    spec: {}
    call: compare -c overrides.yaml old.yaml new.yaml -o markdown
    files: { old.yaml: [{ workload: web }], new.yaml: [{ workload: web, terminationGracePeriodSeconds: 4711 }] }
    expect: { has: [terminationGracePeriodSeconds, "4711"] }
  - name: a value that I changed with this upgrade is decided
    spec: { config: { app: { skip: "a,b,mine" } } }
    call: compare -c overrides.yaml --old-config before.yaml old.yaml new.yaml --exit-code
    files:
      before.yaml:
        [
          {
            apiVersion: apply-overrides.dev/v1alpha1,
            kind: Overrides,
            metadata: { name: site-0 },
            spec: { config: { app: { skip: "a,mine" } } },
          },
        ]
      old.yaml: [{ apiVersion: v1, kind: ConfigMap, metadata: { name: app }, data: { skip: a } }]
      new.yaml: [{ apiVersion: v1, kind: ConfigMap, metadata: { name: app }, data: { skip: "a,b" } }]
    expect: { exit: 0 }
    next: { call: compare -c before.yaml --old-config before.yaml old.yaml new.yaml --exit-code, expect: { exit: 3 } }
  - name: a claim template that only spells out its defaults
    spec: {}
    call: *json
    files:
      old.yaml:
        [
          {
            apiVersion: apps/v1,
            kind: StatefulSet,
            metadata: { name: db },
            spec: { volumeClaimTemplates: [{ metadata: { name: data }, spec: { accessModes: [ReadWriteOnce] } }] },
          },
        ]
      new.yaml:
        [
          {
            apiVersion: apps/v1,
            kind: StatefulSet,
            metadata: { name: db },
            spec:
              {
                volumeClaimTemplates:
                  [
                    {
                      apiVersion: v1,
                      kind: PersistentVolumeClaim,
                      metadata: { name: data },
                      spec: { accessModes: [ReadWriteOnce], volumeMode: Filesystem },
                    },
                  ],
              },
          },
        ]
    expect: { values: { immutable: [] } }
  - name: a claim that shrinks
    spec: {}
    call: *json
    files:
      old.yaml:
        [
          {
            apiVersion: v1,
            kind: PersistentVolumeClaim,
            metadata: { name: data },
            spec: { resources: { requests: { storage: 2Gi } } },
          },
        ]
      new.yaml:
        [
          {
            apiVersion: v1,
            kind: PersistentVolumeClaim,
            metadata: { name: data },
            spec: { resources: { requests: { storage: 1Gi } } },
          },
        ]
    expect: { values: { immutable.length: 1 } }

  - name: a fork that moves, and drops the Namespace
    call: *derive
    files:
      old.yaml:
        [
          { apiVersion: v1, kind: Namespace, metadata: { name: vendor } },
          { workload: web, meta: { namespace: vendor } },
        ]
      fork.yaml: [{ workload: web, meta: { namespace: platform } }]
    expect: { has: "namespace:" }
    next:
      {
        call: render -c printed.yaml old.yaml,
        expect: { lacks: "kind: Namespace", values: { Deployment/web metadata.namespace: platform } },
      }
  - name: an empty selector has a meaning
    call: *derive
    files:
      old.yaml:
        [
          {
            apiVersion: networking.k8s.io/v1,
            kind: NetworkPolicy,
            metadata: { name: guard },
            spec: { podSelector: {}, ingress: [{ from: [{ podSelector: { matchLabels: { a: b } } }] }] },
          },
        ]
      fork.yaml:
        [
          {
            apiVersion: networking.k8s.io/v1,
            kind: NetworkPolicy,
            metadata: { name: guard },
            spec:
              {
                podSelector: {},
                ingress:
                  [{ from: [{ podSelector: { matchLabels: { a: b } }, namespaceSelector: { matchLabels: {} } }] }],
              },
          },
        ]
    expect: { has: namespaceSelector }
  - name: a flag stays before its subcommand
    call: *derive
    files:
      old.yaml:
        [{ workload: web, containers: [{ name: web, image: "example.com/web:2.0", args: [--a=1, -v=4, serve] }] }]
      fork.yaml:
        [
          {
            workload: web,
            containers: [{ name: web, image: "example.com/web:2.0", args: [--a=2, --b=2, -v=4, serve] }],
          },
        ]
    expect: {}
    next:
      {
        call: render -c printed.yaml old.yaml,
        expect: { values: { "Deployment/web pod.containers[web].args[3]": serve } },
      }
  - name: keys of embedded YAML go by path
    call: *derive
    files:
      old.yaml:
        [
          {
            apiVersion: v1,
            kind: ConfigMap,
            metadata: { name: app },
            data: { app.yaml: "server:\n  address: a\nmetrics:\n  sinks:\n  - prom\nzone: a\n" },
          },
        ]
      fork.yaml:
        [
          {
            apiVersion: v1,
            kind: ConfigMap,
            metadata: { name: app },
            data: { app.yaml: "audit: stdout\nserver:\n  address: a\n  headers: {}\n  tls: strict\nzone: a\n" },
          },
        ]
      new.yaml:
        [
          {
            apiVersion: v1,
            kind: ConfigMap,
            metadata: { name: app },
            data: { app.yaml: "server:\n  address: a\nlimits:\n  rate: 5\nmetrics:\n  sinks:\n  - prom\nzone: a\n" },
          },
        ]
    expect: {}
    next:
      {
        call: render -c printed.yaml new.yaml,
        expect:
          {
            values:
              {
                'ConfigMap/app data["app.yaml"].server.tls': strict,
                'ConfigMap/app data["app.yaml"].limits': { rate: 5 },
              },
          },
      }
  - name: two workloads are no rule for a third
    call: *derive
    files:
      old.yaml: [{ workload: web }, { workload: api }]
      fork.yaml:
        - {
            workload: web,
            containers: [{ name: web, image: "example.com/web:2.0", env: [{ name: ROLE, value: admin }] }],
          }
        - {
            workload: api,
            containers: [{ name: api, image: "example.com/api:2.0", env: [{ name: ROLE, value: admin }] }],
          }
      new.yaml: [{ workload: web }, { workload: api }, { workload: scheduler }]
    expect: {}
    next:
      {
        call: render -c printed.yaml new.yaml,
        expect: { values: { "Deployment/scheduler pod.containers[0].env": null } },
      }
  - name: a chart's checksum is not frozen
    call: *derive
    files:
      old.yaml:
        - { apiVersion: v1, kind: ConfigMap, metadata: { name: app }, data: { level: info } }
        - {
            apiVersion: apps/v1,
            kind: Deployment,
            metadata: { name: web },
            spec:
              {
                template:
                  {
                    metadata:
                      {
                        annotations:
                          { checksum/config: 1f1f1f1f1f1f1f1f1f1f1f1f1f1f1f1f1f1f1f1f1f1f1f1f1f1f1f1f1f1f1f1f },
                      },
                    spec:
                      &reader {
                        containers:
                          [{ name: web, image: "example.com/web:2.0", envFrom: [{ configMapRef: { name: app } }] }],
                      },
                  },
              },
          }
      fork.yaml:
        - { apiVersion: v1, kind: ConfigMap, metadata: { name: app }, data: { level: debug } }
        - {
            apiVersion: apps/v1,
            kind: Deployment,
            metadata: { name: web },
            spec:
              {
                template:
                  {
                    metadata:
                      {
                        annotations:
                          { checksum/config: 2e2e2e2e2e2e2e2e2e2e2e2e2e2e2e2e2e2e2e2e2e2e2e2e2e2e2e2e2e2e2e2e },
                      },
                    spec: *reader,
                  },
              },
          }
    expect: { has: "checksums:", lacks: 2e2e2e2e }
  - name: a generator's hash is not frozen
    call: *derive
    files:
      old.yaml:
        [
          { apiVersion: v1, kind: ConfigMap, metadata: { name: app-5g2fc488gf }, data: { level: info } },
          { workload: web, volumes: [{ name: v, configMap: { name: app-5g2fc488gf } }] },
        ]
      fork.yaml:
        [
          { apiVersion: v1, kind: ConfigMap, metadata: { name: app-8gtb9cbct6 }, data: { level: debug } },
          { workload: web, volumes: [{ name: v, configMap: { name: app-8gtb9cbct6 } }] },
        ]
      new.yaml:
        [
          { apiVersion: v1, kind: ConfigMap, metadata: { name: app-b74h2k9m5t }, data: { level: info, more: a } },
          { workload: web, volumes: [{ name: v, configMap: { name: app-b74h2k9m5t } }] },
        ]
    expect: { lacks: [5g2fc488gf, 8gtb9cbct6] }
    next:
      {
        call: render -c printed.yaml new.yaml,
        expect: { values: { ConfigMap/app-b74h2k9m5t data: { level: debug, more: a } } },
      }
  - name: a password in a variable
    call: *derive
    files:
      old.yaml: [{ workload: web }]
      fork.yaml:
        [
          {
            workload: web,
            containers: [{ name: web, image: "example.com/web:2.0", env: [{ name: DB_PASSWORD, value: made-up-1 }] }],
          },
        ]
    expect: { says: secret-in-config.*DB_PASSWORD }
  - name: a config with a name, ready for kustomize
    call: derive old.yaml fork.yaml --name production
    files: { old.yaml: [{ workload: web }], fork.yaml: [{ workload: web, priorityClassName: high }] }
    expect: { has: ["name: production", config.kubernetes.io/function] }
