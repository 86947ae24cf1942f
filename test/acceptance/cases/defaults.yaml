# Under default settings, each of these gave a wrong or unsafe result and exit code 0.
cases:
  - name: remove with no kind does not take the Namespace of that name
    spec: { remove: [{ name: vendor }] }
    command: render
    input:
      - { apiVersion: v1, kind: Namespace, metadata: { name: vendor } }
      - {
          apiVersion: v1,
          kind: PersistentVolumeClaim,
          metadata: { name: data, namespace: vendor },
          spec: { accessModes: [ReadWriteOnce], resources: { requests: { storage: 1Gi } } },
        }
      - { workload: vendor, meta: { namespace: vendor } }
    expect: { either: [{ exit: 1, says: Namespace }, { values: { Namespace/vendor kind: Namespace } }] }
  - name: a blank name under remove does not mean every name
    spec: { remove: [{ kind: Deployment, name: null }] }
    input:
      - { apiVersion: v1, kind: Namespace, metadata: { name: vendor } }
      - { workload: web }
      - { workload: demo }
    expect: { exit: 1, says: name }
  - name: an overlay does not drop the claim that a base's config of the same name added
    spec: { labels: { env: prod } }
    input:
      - { workload: web }
      - {
          apiVersion: v1,
          kind: PersistentVolumeClaim,
          metadata: { name: data, annotations: { apply-overrides.dev/source: Overrides/site-0 } },
          spec: { accessModes: [ReadWriteOnce] },
        }
    expect:
      { either: [{ exit: 1, says: data }, { values: { PersistentVolumeClaim/data kind: PersistentVolumeClaim } }] }
  - name: a mounted ConfigMap does not take the place of the vendor's claim of that name
    spec: { workloads: [{ name: web, configMaps: [{ name: data, mountPath: /etc/extra }] }] }
    input:
      [
        {
          workload: web,
          volumes: [{ name: data, persistentVolumeClaim: { claimName: data } }],
          containers:
            [{ name: web, image: example.com/web:1, volumeMounts: [{ name: data, mountPath: /var/lib/data }] }],
        },
      ]
    expect:
      {
        either:
          [
            { exit: 1, says: data },
            { values: { "Deployment/web pod.volumes[data].persistentVolumeClaim.claimName": data } },
          ],
      }
  - name: a glob does not scale down a StatefulSet that then deletes its claims
    spec: { workloads: [{ name: "*", replicas: 0 }] }
    input:
      [
        {
          apiVersion: apps/v1,
          kind: StatefulSet,
          metadata: { name: db },
          spec:
            {
              replicas: 3,
              persistentVolumeClaimRetentionPolicy: { whenScaled: Delete },
              volumeClaimTemplates: [{ metadata: { name: data }, spec: { accessModes: [ReadWriteOnce] } }],
              template: { spec: { containers: [{ name: db, image: example.com/db:1 }] } },
            },
        },
      ]
    expect: { exit: 1, says: whenScaled }
  - name: taking a role's last name away does not give it every Secret
    spec: { edits: [{ target: { kind: Role }, path: "rules[resources=secrets].resourceNames", remove: [web-tls] }] }
    command: render
    input:
      [
        {
          apiVersion: rbac.authorization.k8s.io/v1,
          kind: Role,
          metadata: { name: r },
          rules: [{ apiGroups: [""], resources: [secrets], resourceNames: [web-tls], verbs: [get] }],
        },
      ]
    expect: { either: [{ exit: 1, says: resourceNames }, { lacks: secrets }] }
  - name: a label does not take pods out of their NetworkPolicy
    spec: { labels: { part: shop } }
    input:
      - {
          apiVersion: apps/v1,
          kind: Deployment,
          metadata: { name: web },
          spec:
            {
              selector: { matchLabels: { app: web } },
              template:
                {
                  metadata: { labels: { app: web, part: front } },
                  spec: { containers: [{ name: web, image: example.com/web:1 }] },
                },
            },
        }
      - {
          apiVersion: networking.k8s.io/v1,
          kind: NetworkPolicy,
          metadata: { name: guard },
          spec: { podSelector: { matchLabels: { part: front } }, policyTypes: [Ingress] },
        }
    expect: { exit: 1, says: selector-mismatch }
  - name: a misspelt removal of a resource
    spec: { remove: [{ kind: Deployment, name: demo-dta }] }
    input:
      - { workload: demo-data }
      - { workload: web }
    expect: { exit: 1, says: demo-data }
  - name: a misspelt removal of a right
    spec: { edits: [{ target: { kind: ClusterRole }, path: rules, remove: [{ resources: [secret] }] }] }
    input:
      [
        {
          apiVersion: rbac.authorization.k8s.io/v1,
          kind: ClusterRole,
          metadata: { name: r },
          rules: [{ apiGroups: [""], resources: [secrets], verbs: [get] }],
        },
      ]
    expect: { exit: 1, says: unmatched }
  - name: allow fails on a registry prefix outside it
    spec: { registry: { mirrors: { "*": m.example }, allow: [m.example] } }
    input:
      - { workload: web }
      - { apiVersion: v1, kind: ConfigMap, metadata: { name: mesh }, data: { hub: quay.io/mesh } }
    expect: { exit: 1, says: quay.io/mesh }
  - name: an empty allow does not allow everything
    spec: { registry: { allow: [] } }
    input: [{ workload: web }]
    expect: { exit: 1 }
  - name: pin fails on an image that it cannot pin
    spec:
      {
        registry:
          {
            pin: true,
            digests: { example.com/store:1.0: sha256:4f53cda18c2baa0c0354bb5f9a3ecbe5ed12ab4d8e11ba873c2f11161202b945 },
          },
      }
    input:
      [
        {
          apiVersion: example.com/v1,
          kind: Store,
          metadata: { name: s },
          spec: { image: { repository: example.com/store, tag: "1.0" } },
        },
      ]
    expect: { either: [{ exit: 1, says: image-not-pinned }, { has: sha256:4f53 }] }
  - name: a mirror for all images does not leave a registry prefix behind in silence
    spec: { registry: { mirrors: { "*": m.example } } }
    input:
      - { workload: web }
      - { apiVersion: v1, kind: ConfigMap, metadata: { name: mesh }, data: { hub: quay.io/mesh } }
    expect:
      { either: [{ exit: 1, says: quay.io/mesh }, { values: { ConfigMap/mesh data.hub: m.example/quay.io/mesh } }] }
  - name: a policy under additionalManifests is not passed over
    spec: { additionalManifests: [{ URL: policy.yaml }] }
    input: [{ workload: web }]
    files:
      {
        policy.yaml:
          [
            {
              apiVersion: apply-overrides.dev/v1alpha1,
              kind: Overrides,
              metadata: { name: policy },
              spec: { registry: { allow: [m.example] } },
            },
          ],
      }
    expect: { exit: 1 }
  - name: a move into default does not put the vendor's Pod Security level on it
    spec: { namespace: { name: default } }
    input:
      - {
          apiVersion: v1,
          kind: Namespace,
          metadata: { name: vendor, labels: { pod-security.kubernetes.io/enforce: restricted } },
        }
      - { workload: web, meta: { namespace: vendor } }
    expect: { either: [{ exit: 1, says: Namespace }, { values: { Namespace/default kind: null } }] }
  - name: a toleration and a node selector keep the vendor's
    spec: { workloads: [{ name: web, tolerations: [{ key: spot, operator: Exists }], nodeSelector: { pool: a } }] }
    input:
      [
        {
          workload: web,
          tolerations: [{ key: CriticalAddonsOnly, operator: Exists }],
          nodeSelector: { kubernetes.io/os: linux },
        },
      ]
    expect: { either: [{ exit: 1, says: pod }, { has: [CriticalAddonsOnly, spot, linux, pool] }] }
  - name: a workload's own request does not cancel the limit for all
    spec:
      {
        resources: [{ container: "*", limits: { memory: 1Gi } }],
        workloads: [{ name: web, resources: [{ container: web, requests: { cpu: 1 } }] }],
      }
    input:
      - { workload: web }
      - { workload: db }
    expect:
      {
        either:
          [{ exit: 1, says: pod }, { values: { "Deployment/web pod.containers[web].resources.limits.memory": 1Gi } }],
      }
  - name: a required node affinity narrows the vendor's, and is no alternative to it
    spec:
      {
        workloads:
          [
            {
              name: web,
              pod:
                {
                  affinity:
                    {
                      nodeAffinity:
                        {
                          requiredDuringSchedulingIgnoredDuringExecution:
                            {
                              nodeSelectorTerms:
                                [{ matchExpressions: [{ key: pool, operator: In, values: [platform] }] }],
                            },
                        },
                    },
                },
            },
          ],
      }
    input:
      [
        {
          workload: web,
          affinity:
            {
              nodeAffinity:
                {
                  requiredDuringSchedulingIgnoredDuringExecution:
                    {
                      nodeSelectorTerms:
                        [{ matchExpressions: [{ key: kubernetes.io/os, operator: In, values: [linux] }] }],
                    },
                },
            },
        },
      ]
    expect:
      {
        values:
          {
            "Deployment/web pod.affinity.nodeAffinity.requiredDuringSchedulingIgnoredDuringExecution.nodeSelectorTerms[*].matchExpressions[*].key":
              [[kubernetes.io/os, pool]],
          },
      }
  - name: a toleration of the same taint gets the new time
    spec:
      {
        workloads:
          [
            {
              name: web,
              pod: { tolerations: [{ key: unreachable, operator: Exists, effect: NoExecute, tolerationSeconds: 600 }] },
            },
          ],
      }
    input:
      [
        {
          workload: web,
          tolerations: [{ key: unreachable, operator: Exists, effect: NoExecute, tolerationSeconds: 30 }],
        },
      ]
    expect: { values: { "Deployment/web pod.tolerations[*].tolerationSeconds": [600] } }
  - name: a flag under pod replaces the same flag
    spec: { workloads: [{ name: web, pod: { containers: [{ name: web, args: [--level=debug] }] } }] }
    input:
      [
        {
          workload: web,
          containers:
            [
              { name: web, image: example.com/web:1, args: [--level=info] },
              { name: proxy, image: example.com/proxy:7, args: [--upstream=x] },
            ],
        },
      ]
    expect: { values: { "Deployment/web pod.containers[web].args": [--level=debug] } }
  - name: a new script under pod is the one that runs
    spec:
      { workloads: [{ name: web, pod: { containers: [{ name: web, command: [sh, -c], args: [exec /app --fast] }] } }] }
    input:
      [{ workload: web, containers: [{ name: web, image: example.com/web:1, command: [sh, -c], args: [exec /app] }] }]
    expect: { values: { "Deployment/web pod.containers[web].args": [exec /app --fast] } }
  - name: a flag with no container does not reach a sidecar that lacks it
    spec: { workloads: [{ name: web, args: [{ args: [--level=debug] }] }] }
    input:
      [
        {
          workload: web,
          containers:
            [
              { name: web, image: example.com/web:1, args: [--level=info] },
              { name: proxy, image: example.com/proxy:7, args: [--upstream=x] },
            ],
        },
      ]
    expect:
      {
        either:
          [
            { exit: 1, says: container },
            { values: { "Deployment/web pod.containers[*].args": [[--level=debug], [--upstream=x]] } },
          ],
      }
  - name: a removed switch does not take the subcommand along
    spec: { workloads: [{ name: web, args: [{ remove: [--debug] }] }] }
    command: render
    input: [{ workload: web, containers: [{ name: web, image: example.com/web:1, args: [--debug, serve] }] }]
    expect: { either: [{ exit: 1, says: ambiguous }, { has: serve }] }
  - name: one flag does not replace several
    spec: { workloads: [{ name: web, args: [{ args: [--source=crd] }] }] }
    input:
      [
        {
          workload: web,
          containers: [{ name: web, image: example.com/web:1, args: [--source=service, --source=ingress] }],
        },
      ]
    expect: { exit: 1, says: ambiguous }
  - name: fewer replicas than the autoscaler's minimum
    spec: { workloads: [{ name: "*", replicas: 1 }] }
    input:
      - { workload: web }
      - {
          apiVersion: autoscaling/v2,
          kind: HorizontalPodAutoscaler,
          metadata: { name: web },
          spec:
            { minReplicas: 2, maxReplicas: 5, scaleTargetRef: { apiVersion: apps/v1, kind: Deployment, name: web } },
        }
    expect: { values: { HorizontalPodAutoscaler/web spec.minReplicas: 1 } }
  - name: replicas within the autoscaler's range leave its maximum alone
    spec: { workloads: [{ name: web, replicas: 4 }] }
    input:
      - { workload: web }
      - {
          apiVersion: autoscaling/v2,
          kind: HorizontalPodAutoscaler,
          metadata: { name: web },
          spec:
            { minReplicas: 2, maxReplicas: 5, scaleTargetRef: { apiVersion: apps/v1, kind: Deployment, name: web } },
        }
    expect:
      { values: { HorizontalPodAutoscaler/web spec.minReplicas: 4, HorizontalPodAutoscaler/web spec.maxReplicas: 5 } }
  - name: a sidecar lets a Job finish
    spec: { workloads: [{ name: "*", sidecars: [{ name: logs, image: example.com/logs:1 }] }] }
    input:
      [
        {
          apiVersion: batch/v1,
          kind: Job,
          metadata: { name: setup, annotations: { helm.sh/hook: pre-install } },
          spec:
            { template: { spec: { restartPolicy: Never, containers: [{ name: setup, image: example.com/setup:1 }] } } },
        },
      ]
    expect: { values: { "Job/setup pod.initContainers[logs].restartPolicy": Always } }
  - name: a policy's sidecar does not replace the vendor's container of that name
    spec: { workloads: [{ name: "*", sidecars: [{ name: proxy, image: example.com/envoy:1 }] }] }
    input:
      [
        {
          workload: web,
          containers:
            [
              { name: web, image: example.com/web:1, args: [--level=info] },
              { name: proxy, image: example.com/proxy:7, args: [--upstream=x] },
            ],
        },
      ]
    expect: { exit: 1, says: proxy }
  - name: a pull secret does not hide those of the pod's ServiceAccount
    spec: { registry: { imagePullSecrets: [{ name: pull }] } }
    input:
      - { workload: web, serviceAccountName: web }
      - { apiVersion: v1, kind: ServiceAccount, metadata: { name: web }, imagePullSecrets: [{ name: vendor }] }
    expect:
      {
        either:
          [
            {
              values:
                {
                  "Deployment/web pod.imagePullSecrets[vendor].name": vendor,
                  "Deployment/web pod.imagePullSecrets[pull].name": pull,
                },
            },
            {
              values:
                {
                  Deployment/web pod.imagePullSecrets: null,
                  "ServiceAccount/web imagePullSecrets[*].name": [vendor, pull],
                },
            },
          ],
      }
  - name: a change of replicas that blocks every drain
    spec: { workloads: [{ name: web, replicas: 1 }] }
    input:
      - {
          apiVersion: apps/v1,
          kind: Deployment,
          metadata: { name: web },
          spec:
            {
              replicas: 3,
              template:
                { metadata: { labels: { app: web } }, spec: { containers: [{ name: web, image: example.com/web:1 }] } },
            },
        }
      - {
          apiVersion: policy/v1,
          kind: PodDisruptionBudget,
          metadata: { name: b },
          spec: { minAvailable: 2, selector: { matchLabels: { app: web } } },
        }
    expect: { exit: 1, says: budget-blocks-drain }
  - name: a map over a YAML file keeps the rest of the file
    spec: { config: { app: { app.yaml: { server: { timeout: 30 } } } } }
    input:
      - apiVersion: v1
        kind: ConfigMap
        metadata:
          name: app
        data:
          app.yaml: |
            server:
              port: 80
              timeout: 10
            auth:
              enabled: true
    expect:
      {
        values:
          {
            'ConfigMap/app data["app.yaml"].server': { port: 80, timeout: 30 },
            'ConfigMap/app data["app.yaml"].auth.enabled': true,
          },
      }
  - name: a map does not turn an INI file into YAML
    spec: { config: { app: { app.ini: { server: { timeout: 30 } } } } }
    input: [{ apiVersion: v1, kind: ConfigMap, metadata: { name: app }, data: { app.ini: "[server]\nport = 80\n" } }]
    expect: { exit: 1, says: app.ini }
  - name: a pod that its chart restarts by a checksum restarts when the config changes that ConfigMap
    spec: { config: { app: { MODE: fast } } }
    input:
      - {
          apiVersion: apps/v1,
          kind: Deployment,
          metadata: { name: web },
          spec:
            {
              selector: { matchLabels: { app: web } },
              template:
                {
                  metadata:
                    {
                      labels: { app: web },
                      annotations:
                        { checksum/config: 4f53cda18c2baa0c0354bb5f9a3ecbe5ed12ab4d8e11ba873c2f11161202b945 },
                    },
                  spec:
                    {
                      containers: [{ name: web, image: example.com/web:1, envFrom: [{ configMapRef: { name: app } }] }],
                    },
                },
            },
        }
      - { workload: plain, volumes: [{ name: v, configMap: { name: app } }] }
      - { apiVersion: v1, kind: ConfigMap, metadata: { name: app }, data: { MODE: safe } }
    expect: { has: apply-overrides.dev/checksum, values: { Deployment/plain spec.template.metadata.annotations: null } }
  - name: a rename does not leave a pod naming the old account
    spec: { edits: [{ target: { kind: ServiceAccount, name: old }, path: metadata.name, set: new }] }
    command: render
    input:
      - { apiVersion: v1, kind: ServiceAccount, metadata: { name: old } }
      - { workload: web, serviceAccountName: old }
    expect:
      { either: [{ exit: 1, says: dangling-reference }, { values: { Deployment/web pod.serviceAccountName: new } }] }
  - name: a move takes along a flag that says namespace
    spec: { namespace: { name: platform } }
    input:
      [
        {
          workload: web,
          meta: { namespace: vendor },
          containers: [{ name: web, image: example.com/web:1, args: [--leader-election-namespace=vendor] }],
        },
      ]
    expect: { has: --leader-election-namespace=platform }
  - name: a move does not leave a Secret pointing at the old address
    spec: { namespace: { name: platform } }
    input:
      - { workload: web, meta: { namespace: vendor } }
      - { apiVersion: v1, kind: Service, metadata: { name: db, namespace: vendor }, spec: { ports: [{ port: 5432 }] } }
      - {
          apiVersion: v1,
          kind: Secret,
          metadata: { name: s, namespace: vendor },
          stringData: { url: postgres://db.vendor.svc },
        }
    expect: { either: [{ exit: 1, says: dangling-reference }, { has: db.platform.svc }] }
  - name: a field at the wrong level, which the API server refuses
    spec:
      {
        patches:
          [
            {
              target: { kind: Deployment },
              merge: { spec: { template: { spec: { securityContext: { readOnlyRootFilesystem: true } } } } },
            },
          ],
      }
    input: [{ workload: web }]
    expect: { exit: 1, says: readOnlyRootFilesystem }
  - name: a patch merges a list by the key that its CRD declares
    spec: { patches: [{ target: { kind: Widget }, merge: { spec: { rules: [{ host: b }] } } }] }
    input:
      - {
          apiVersion: apiextensions.k8s.io/v1,
          kind: CustomResourceDefinition,
          metadata: { name: widgets.example.com },
          spec:
            {
              group: example.com,
              scope: Namespaced,
              names: { kind: Widget, plural: widgets },
              versions:
                [
                  {
                    name: v1,
                    served: true,
                    storage: true,
                    schema:
                      {
                        openAPIV3Schema:
                          {
                            type: object,
                            properties:
                              {
                                spec:
                                  {
                                    type: object,
                                    properties:
                                      {
                                        rules:
                                          {
                                            type: array,
                                            x-kubernetes-list-type: map,
                                            x-kubernetes-list-map-keys: [host],
                                            items:
                                              {
                                                type: object,
                                                required: [host],
                                                properties: { host: { type: string } },
                                              },
                                          },
                                      },
                                  },
                              },
                          },
                      },
                  },
                ],
            },
        }
      - { apiVersion: example.com/v1, kind: Widget, metadata: { name: w }, spec: { rules: [{ host: a }] } }
    expect: { either: [{ exit: 1, says: replace }, { values: { "Widget/w spec.rules[*].host": [a, b] } }] }
  - name: a misspelt key
    spec: { config: { app: { timeuot: "30" } } }
    input: [{ apiVersion: v1, kind: ConfigMap, metadata: { name: app }, data: { timeout: "10" } }]
    expect: { exit: 1, says: timeout }
  - name: a flag that a shell script never reads
    spec: { workloads: [{ name: web, args: [{ args: [--tls=true] }] }] }
    input:
      [
        {
          workload: web,
          containers: [{ name: web, image: example.com/web:1, command: [sh, -c, exec /app --tls=false] }],
        },
      ]
    expect: { exit: 1, says: script }
  - name: an empty list that clears nothing
    spec: { workloads: [{ name: web, pod: { tolerations: [] } }] }
    input: [{ workload: web, tolerations: [{ operator: Exists }] }]
    expect: { either: [{ exit: 1, says: tolerations }, { lacks: Exists }] }
  - name: a lock that is not used
    spec:
      {
        registry:
          { digests: { example.com/web:2.0: sha256:4f53cda18c2baa0c0354bb5f9a3ecbe5ed12ab4d8e11ba873c2f11161202b945 } },
      }
    input: [{ workload: web }]
    expect: { either: [{ exit: 1, says: pin }, { has: "@sha256:4f53" }] }
  - name: a hook that mounts a ConfigMap which does not exist yet
    spec:
      { workloads: [{ name: "*", configMaps: [{ name: corp-ca, mountPath: /etc/ssl/corp, data: { ca.crt: PEM } }] }] }
    input:
      [
        {
          apiVersion: batch/v1,
          kind: Job,
          metadata: { name: setup, annotations: { helm.sh/hook: pre-install } },
          spec:
            { template: { spec: { restartPolicy: Never, containers: [{ name: setup, image: example.com/setup:1 }] } } },
        },
      ]
    expect:
      {
        either:
          [
            { exit: 1, says: hook },
            { values: { 'ConfigMap/corp-ca metadata.annotations["helm.sh/hook"]': pre-install } },
          ],
      }
  - name: a mirror moves an image that pod or a patch writes
    spec:
      {
        registry: { mirrors: { "*": m.example } },
        workloads: [{ name: web, pod: { containers: [{ name: web, image: example.com/web:3.0 }] } }],
        patches:
          [
            {
              target: { kind: Deployment },
              merge: { spec: { template: { spec: { containers: [{ name: side, image: quay.io/s/s:1 }] } } } },
            },
          ],
      }
    input: [{ workload: web }]
    expect: { has: [m.example/example.com/web:3.0, m.example/quay.io/s/s:1] }
  - name: a policy's mirror leaves what the application's config has put into the same registry
    spec:
      [
        { registry: { overrides: [{ workload: web, container: web, image: registry.corp/team/web:2.0-fips }] } },
        { optional: true, registry: { mirrors: { "*": registry.corp/mirror }, allow: [registry.corp] } },
      ]
    input:
      - { workload: web }
      - { workload: db }
    expect: { values: { "Deployment/web pod.containers[web].image": registry.corp/team/web:2.0-fips } }
  - name: two programs do not become one image by default
    spec: { registry: { default: "m.example/${NAME}:1" } }
    input:
      - { workload: a, containers: [{ name: manager, image: example.com/a:1 }] }
      - { workload: b, containers: [{ name: manager, image: example.com/b:7 }] }
    expect: { either: [{ exit: 1 }, { lacks: m.example/manager }] }
  - name: a new name with no tag does not become latest
    spec: { registry: { overrides: [{ from: example.com/web, image: registry.corp/web }] } }
    input: [{ workload: web }]
    expect: { either: [{ exit: 1, says: image-untagged }, { has: registry.corp/web:2.0 }] }
  - name: a name that is no image is not written
    spec: { registry: { overrides: [{ from: example.com/web, image: registry.corp/Web:2 0 }] } }
    input: [{ workload: web }]
    expect: { exit: 1 }
  - name: a tag that an edit sets does not keep the old digest, in fields
    spec: { edits: [{ target: { kind: Store }, path: spec.image.tag, set: "2.0" }] }
    input:
      [
        {
          apiVersion: example.com/v1,
          kind: Store,
          metadata: { name: s },
          spec:
            {
              image:
                {
                  repository: example.com/store,
                  tag: "1.0",
                  digest: sha256:4f53cda18c2baa0c0354bb5f9a3ecbe5ed12ab4d8e11ba873c2f11161202b945,
                },
            },
        },
      ]
    expect: { either: [{ exit: 1, says: digest }, { lacks: sha256:4f53 }] }
  - name: a list to copy that lacks a moved image
    spec: { registry: { mirrors: { "*": m.example } } }
    command: images -o pairs
    input:
      [
        {
          workload: web,
          containers: [{ name: web, image: example.com/web:1, env: [{ name: GO_IMAGE, value: example.com/go:$(V) }] }],
        },
      ]
    expect: { exit: 1, says: image-not-listed }
  - name: a kustomization's folder is not read as plain manifests
    spec: { labels: { a: b } }
    call: render -c overrides.yaml app
    files:
      app/kustomization.yaml: |
        namespace: prod
        resources: [web.yaml]
        patches: [{path: patch.yaml}]
      app/web.yaml: [{ workload: web }]
      app/patch.yaml: |
        apiVersion: apps/v1
        kind: Deployment
        metadata: {name: web}
        spec: {replicas: 3}
      app/unused.yaml: [{ workload: demo }]
    expect:
      { either: [{ exit: 1, says: kustomiz }, { lacks: demo, values: { Deployment/web metadata.namespace: prod } }] }
  - name: an expression and a type in a CUE template are no images
    spec: { registry: { mirrors: { "*": registry.corp/mirror } } }
    input:
      - { workload: web }
      - apiVersion: example.com/v1
        kind: Blueprint
        metadata:
          name: worker
        spec:
          template: |
            result: {
              containers: [{
                name:  input.name
                image: input.image
              }]
            }
            input: {
              image: string
            }
    expect: { lacks: [library/input.image, library/string] }
  - name: a CEL expression is no image
    spec: { registry: { mirrors: { "*": registry.corp/mirror } } }
    input:
      - { workload: web }
      - apiVersion: admissionregistration.k8s.io/v1beta1
        kind: MutatingAdmissionPolicy
        metadata:
          name: always-pull
        spec:
          mutations:
            - patchType: ApplyConfiguration
              applyConfiguration:
                expression: |
                  Object{spec: Object.spec{
                    containers: object.spec.containers.map(c, Object.spec.containers{
                      name: c.name,
                      image: c.image,
                      imagePullPolicy: "Always"
                    })
                  }}
    expect: { lacks: library/c.image }
  - name: kpt's merge annotation is no use of the old namespace
    spec: { namespace: { name: platform } }
    input:
      - {
          apiVersion: kpt.dev/v1,
          kind: Kptfile,
          metadata: { name: pkg, annotations: { config.kubernetes.io/local-config: "true" } },
        }
      - {
          workload: web,
          meta:
            {
              namespace: vendor-system,
              annotations: { internal.kpt.dev/upstream-identifier: apps|Deployment|vendor-system|web },
            },
        }
    expect: { quiet: true }
  - name: everywhere leaves kpt's merge annotation alone
    spec: { namespace: { name: platform, everywhere: true } }
    input:
      - {
          apiVersion: kpt.dev/v1,
          kind: Kptfile,
          metadata: { name: pkg, annotations: { config.kubernetes.io/local-config: "true" } },
        }
      - {
          workload: web,
          meta:
            {
              namespace: vendor-system,
              annotations: { internal.kpt.dev/upstream-identifier: apps|Deployment|vendor-system|web },
            },
        }
    expect: { has: apps|Deployment|vendor-system|web }
  - name: a pull secret that reaches no pod is reported when an earlier config had the mirror
    spec:
      [
        { registry: { mirrors: { "*": registry.corp/mirror } } },
        {
          optional: true,
          registry: { mirrors: { "*": registry.corp/mirror }, imagePullSecrets: [{ name: corp-pull }] },
        },
      ]
    input:
      - { workload: web }
      - { apiVersion: example.com/v1, kind: Database, metadata: { name: db }, spec: { image: example.com/db:1.2 } }
    expect: { says: no-effect.*Database }
  - name: what an application ignores, the policy's mirror leaves alone too
    spec:
      [
        { registry: { mirrors: { "*": registry.corp/mirror }, ignore: [example.com/demo/*] } },
        { optional: true, registry: { mirrors: { "*": registry.corp/mirror } } },
      ]
    input:
      - { workload: web }
      - {
          apiVersion: v1,
          kind: ConfigMap,
          metadata: { name: serving },
          data: { sampleImage: example.com/demo/app:1.0 },
        }
    expect: { values: { ConfigMap/serving data.sampleImage: example.com/demo/app:1.0 } }
  - name: an image of repository, name and tag keeps its name when the registry is shared
    spec: { registry: { mirrors: { "*": registry.corp/mirror }, allow: [registry.corp] } }
    input:
      - { workload: web }
      - {
          apiVersion: v1,
          kind: ConfigMap,
          metadata: { name: images },
          data:
            {
              images.yaml: "images:\n  builder: {repository: acme, name: config-builder, tag: \"1.0\"}\ndefaults: {registry: docker.io}\n",
            },
        }
    expect: { never: " acme:1.0" }
  - name: a label leaves the lines of a quoted text as they were
    spec: { labels: { team: shop } }
    input:
      - |
        apiVersion: v1
        kind: ConfigMap
        metadata:
          name: notes
        data:
          text: 'the first line
          and the second'
    expect: { has: "line\n  and the second" }
  - name: a new tag is not written into an INI file's repository key
    spec: { registry: { overrides: [{ from: example.com/acme/flow, tag: 2.10.0 }] } }
    input:
      - { workload: flow, containers: [{ name: flow, image: example.com/acme/flow:2.9.3 }] }
      - {
          apiVersion: v1,
          kind: ConfigMap,
          metadata: { name: flow },
          data:
            {
              flow.cfg: "[executor]\nworker_container_repository = example.com/acme/flow\nworker_container_tag = 2.9.3\n",
            },
        }
    expect:
      {
        either:
          [
            { has: worker_container_tag = 2.10.0, lacks: "repository = example.com/acme/flow:" },
            { says: ConfigMap flow, lacks: "repository = example.com/acme/flow:" },
          ],
      }
  - name: a new tag is not written into a base image beside its version
    spec: { registry: { overrides: [{ from: example.com/mon/server, tag: v2.8.0 }] } }
    input:
      [
        {
          apiVersion: monitoring.coreos.com/v1,
          kind: Prometheus,
          metadata: { name: main },
          spec: { baseImage: example.com/mon/server, version: v2.7.2 },
        },
      ]
    expect:
      {
        either:
          [
            {
              values: { Prometheus/main spec.baseImage: example.com/mon/server, Prometheus/main spec.version: v2.8.0 },
            },
            { says: Prometheus main },
          ],
      }
  - name: a container's Docker Hub repository in an INI file is moved or reported
    spec: { registry: { mirrors: { "*": registry.corp/m }, allow: [registry.corp] } }
    input:
      - { workload: flow, containers: [{ name: flow, image: acme/flow:2.9.3 }] }
      - {
          apiVersion: v1,
          kind: ConfigMap,
          metadata: { name: flow },
          data: { flow.cfg: "[executor]\nworker_container_repository = acme/flow\nworker_container_tag = 2.9.3\n" },
        }
    expect:
      {
        either:
          [
            { has: "repository = registry.corp/m/docker.io/acme/flow\n" },
            { has: repository = registry.corp/m/docker.io/acme/flow\n },
            { says: ConfigMap flow },
          ],
      }
  - name: a new tag reaches a pair of variables that spell the image it names
    spec: { registry: { overrides: [{ from: acme/flow, tag: 2.10.0 }] } }
    input:
      [
        {
          workload: flow,
          containers:
            [
              {
                name: flow,
                image: acme/flow:2.9.3,
                env:
                  [
                    { name: WORKER_CONTAINER_REPOSITORY, value: acme/flow },
                    { name: WORKER_CONTAINER_TAG, value: 2.9.3 },
                  ],
              },
            ],
        },
      ]
    expect:
      {
        either:
          [
            { values: { "Deployment/flow pod.containers[flow].env[WORKER_CONTAINER_TAG].value": 2.10.0 } },
            { says: WORKER_CONTAINER },
          ],
      }
  - name: a version field that repeated the old tag follows, or is reported
    spec: { registry: { overrides: [{ from: example.com/mon/server, tag: v2.55.1 }] } }
    input:
      [
        {
          apiVersion: monitoring.coreos.com/v1,
          kind: Prometheus,
          metadata: { name: main },
          spec:
            {
              image: example.com/mon/server:v3.1.0,
              version: 3.1.0,
              replicas: 2,
              nodeSelector: { kubernetes.io/os: linux },
            },
        },
      ]
    expect: { either: [{ lacks: 3.1.0 }, { says: version }] }
  - name: find moves a name that a template completes, or says that it cannot
    spec:
      {
        registry:
          {
            mirrors: { "*": registry.corp/m },
            find: [{ kind: Deployment, path: "spec.template.spec.containers[web].env[AGENT_IMAGE_BASE].value" }],
          },
      }
    input:
      [
        {
          workload: web,
          containers:
            [
              {
                name: web,
                image: example.com/idp/server:2.0,
                env: [{ name: AGENT_IMAGE_BASE, value: example.com/idp/%(type)s:%(version)s }],
              },
            ],
        },
      ]
    expect:
      {
        either:
          [{ has: registry.corp/m/example.com/idp/%(type)s:%(version)s }, { says: find }, { exit: 1, says: find }],
      }
  - name: a volume's item replaces the vendor's at the same path
    spec:
      {
        workloads:
          [
            {
              name: web,
              pod:
                {
                  volumes:
                    [{ name: trust, configMap: { name: corp-ca, items: [{ key: root.pem, path: bundle.crt }] } }],
                },
            },
          ],
      }
    input:
      [
        {
          workload: web,
          volumes: [{ name: trust, configMap: { name: trust, items: [{ key: bundle.crt, path: bundle.crt }] } }],
        },
      ]
    expect: { values: { "Deployment/web pod.volumes[trust].configMap.items": [{ key: root.pem, path: bundle.crt }] } }
  - name: a named port gets a new number under pod, or advice that works there
    spec:
      {
        workloads: [{ name: web, pod: { containers: [{ name: web, ports: [{ name: https, containerPort: 4443 }] }] } }],
      }
    input:
      [
        {
          workload: web,
          containers: [{ name: web, image: example.com/web:2.0, ports: [{ name: https, containerPort: 10250 }] }],
        },
      ]
    expect: { values: { "Deployment/web pod.containers[web].ports": [{ name: https, containerPort: 4443 }] } }
  - name: a probe that still asks for the old port
    spec:
      {
        workloads: [{ name: web, args: [{ args: [--health-address=:9090] }] }],
        edits:
          [
            {
              target: { name: web },
              path: "spec.template.spec.containers[web].ports[health].containerPort",
              set: 9090,
            },
          ],
      }
    input:
      [
        {
          workload: web,
          containers:
            [
              {
                name: web,
                image: example.com/web:2.0,
                args: [--health-address=:8081],
                ports: [{ name: health, containerPort: 8081 }],
                livenessProbe: { httpGet: { path: /healthz, port: 8081 } },
              },
            ],
        },
      ]
    expect: { says: "[Pp]robe" }
  - name: a flag under pod for a script that reads no arguments
    spec: { workloads: [{ name: web, pod: { containers: [{ name: web, args: [--debug] }] } }] }
    input:
      [
        {
          workload: web,
          containers: [{ name: web, image: example.com/web:2.0, command: [/bin/sh, -c, exec exporter --listen=:9121] }],
        },
      ]
    expect: { says: no-effect.*script }
  - name: an added envFrom whose key the vendor's variable hides
    spec:
      {
        additionalManifests:
          [
            {
              inline:
                { apiVersion: v1, kind: ConfigMap, metadata: { name: mail }, data: { MAIL_HOST: smtp.corp.example } },
            },
          ],
        workloads: [{ name: web, pod: { containers: [{ name: web, envFrom: [{ configMapRef: { name: mail } }] }] } }],
      }
    input: [{ workload: web, containers: [{ name: web, image: example.com/web:2.0, env: [{ name: MAIL_HOST }] }] }]
    expect: { says: MAIL_HOST }
  - name: null for replicas removes them, or says that it does not
    spec: { workloads: [{ name: web, replicas: null }] }
    input:
      [
        {
          apiVersion: apps/v1,
          kind: Deployment,
          metadata: { name: web },
          spec:
            {
              replicas: 1,
              selector: { matchLabels: { app: web } },
              template:
                {
                  metadata: { labels: { app: web } },
                  spec: { containers: [{ name: web, image: example.com/web:2.0 }] },
                },
            },
        },
      ]
    expect: { values: { Deployment/web spec.replicas: null } }
  - name: a patch of a variable that stands twice reaches the one that counts
    spec:
      {
        patches:
          [
            {
              target: { name: web },
              merge:
                {
                  spec: { template: { spec: { containers: [{ name: web, env: [{ name: DATABASE, value: mine }] }] } } },
                },
            },
          ],
      }
    input:
      [
        {
          workload: web,
          containers:
            [
              {
                name: web,
                image: example.com/web:2.0,
                env: [{ name: DATABASE, value: first }, { name: DATABASE, value: winner }],
              },
            ],
        },
      ]
    expect: { either: [{ lacks: winner }, { says: DATABASE }] }
  - name: add to a key that is absent makes a list, or says that it does not
    spec:
      {
        edits:
          [
            {
              target: { name: cd },
              path: 'data["resource.inclusions"]',
              add: [{ apiGroups: [apps], kinds: [Deployment] }],
            },
          ],
      }
    input: [{ apiVersion: v1, kind: ConfigMap, metadata: { name: cd }, data: { timeout: 180s } }]
    expect:
      {
        either:
          [
            { values: { 'ConfigMap/cd data["resource.inclusions"][0].kinds': [Deployment] } },
            { says: inclusions },
            { exit: 1, says: inclusions },
          ],
      }
  - name: a missing key is not offered as its own correction
    spec: { edits: [{ target: { name: params }, path: data.server.insecure, set: "true" }] }
    input: [{ apiVersion: v1, kind: ConfigMap, metadata: { name: params } }]
    expect: { exit: 1, never: no key "data"; did you mean "data" }
  - name: a kustomize patch that deletes a profile works, or is told to write null
    spec:
      {
        patches:
          [
            {
              target: { kind: Deployment },
              merge:
                {
                  spec:
                    {
                      template:
                        {
                          spec:
                            { containers: [{ name: web, securityContext: { seccompProfile: { $patch: delete } } }] },
                        },
                    },
                },
            },
          ],
      }
    input:
      [
        {
          workload: web,
          containers:
            [
              {
                name: web,
                image: example.com/web:2.0,
                securityContext: { runAsNonRoot: true, seccompProfile: { type: RuntimeDefault } },
              },
            ],
        },
      ]
    expect:
      {
        either:
          [
            { values: { "Deployment/web pod.containers[web].securityContext": { runAsNonRoot: true } } },
            { exit: 1, says: "null" },
          ],
      }
  - name: line ends that were converted twice keep a block's text
    spec: { labels: { team: a } }
    input: "apiVersion: v1\r\r\nkind: ConfigMap\r\r\nmetadata: {name: a}\r\r\ndata:\r\r\n  a: |\r\r\n    x\r\r\n    y\r\r\n"
    expect: { values: { ConfigMap/a data.a: "x\ny\n" } }
  - name: an image with a placeholder for its tag stops under allow, with advice that works
    spec: { registry: { mirrors: { "*": registry.corp/mirror }, allow: [registry.corp] } }
    input: [{ workload: web, containers: [{ name: web, image: "example.com/web:<version>" }] }]
    expect: { exit: 1, says: image-not-allowed.*set it with registry.overrides }
  - name: an override sets an image with a placeholder for its tag
    spec:
      {
        registry:
          {
            overrides: [{ container: web, image: registry.corp/web:1.0 }],
            mirrors: { "*": registry.corp/mirror },
            allow: [registry.corp],
          },
      }
    input: [{ workload: web, containers: [{ name: web, image: "example.com/web:<version>" }] }, { workload: api }]
    expect: { quiet: true, values: { "Deployment/web pod.containers[web].image": registry.corp/web:1.0 } }
