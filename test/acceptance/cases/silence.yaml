# Each of these ends with exit 0, no message, and a result that its author did not mean.
cases:
  - name: an unknown selector never widens an entry
    spec: { strict: false, remove: [{ kind: Deployment, nmae: demo }] }
    input: [{ workload: web }, { workload: demo }, { apiVersion: v1, kind: ConfigMap, metadata: { name: c } }]
    expect: { exit: 1, says: nmae }
  - name: only a loaded Job answers to its name without the release
    spec: { remove: [{ kind: Job, name: db }] }
    input:
      - { apiVersion: batch/v1, kind: Job, metadata: { name: db } }
      - { apiVersion: batch/v1, kind: Job, metadata: { name: db-migrate-1.2 } }
      - { workload: web }
    expect: { values: { Job/db kind: null, Job/db-migrate-1.2 kind: Job } }
  - name: a misspelt field in a patch
    spec:
      {
        patches:
          [
            {
              target: { kind: Deployment },
              merge: { spec: { template: { spec: { securityContxt: { runAsNonRoot: true } } } } },
            },
          ],
      }
    input: [{ workload: web }]
    expect: { exit: 1, says: securityContext }
  - name: a field that may be newer than our types is written, with a warning
    spec:
      {
        patches:
          [{ target: { kind: Deployment }, merge: { spec: { template: { spec: { gangSchedulingGroup: a } } } } }],
      }
    input: [{ workload: web }]
    expect: { says: gangSchedulingGroup, values: { Deployment/web pod.gangSchedulingGroup: a } }
  - name: a value of the wrong type in a patch
    spec: { patches: [{ target: { kind: Deployment }, merge: { spec: { replicas: three } } }] }
    input: [{ workload: web }]
    expect: { exit: 1, says: replicas }
  - name: a patch that leaves two ports of one name
    spec: { patches: [{ target: { kind: Service }, merge: { spec: { ports: [{ name: http, port: 9091 }] } } }] }
    input: [{ apiVersion: v1, kind: Service, metadata: { name: web }, spec: { ports: [{ name: http, port: 9090 }] } }]
    expect: { exit: 1, says: http }
  - name: a directive that cannot work in its list
    spec:
      {
        patches:
          [
            {
              target: { kind: Deployment },
              merge:
                { spec: { template: { spec: { tolerations: [{ key: spot, operator: Exists }, { $patch: merge }] } } } },
            },
          ],
      }
    input: [{ workload: web, tolerations: [{ key: shipped, operator: Exists }] }]
    expect: { exit: 1, says: patch }
  - name: a budget's selector is replaced, as in kubectl
    spec:
      {
        patches:
          [{ target: { kind: PodDisruptionBudget }, merge: { spec: { selector: { matchLabels: { tier: new } } } } }],
      }
    input:
      [
        {
          apiVersion: policy/v1,
          kind: PodDisruptionBudget,
          metadata: { name: b },
          spec: { maxUnavailable: 1, selector: { matchLabels: { app: old } } },
        },
      ]
    expect: { values: { PodDisruptionBudget/b spec.selector.matchLabels: { tier: new } } }
  - name: a pod template in a custom resource merges by Kubernetes' keys
    spec:
      {
        patches:
          [
            {
              target: { kind: Rollout },
              merge:
                {
                  spec:
                    {
                      template:
                        { spec: { containers: [{ name: c, volumeMounts: [{ name: cfg, mountPath: /etc/b }] }] } },
                    },
                },
            },
          ],
      }
    input:
      - apiVersion: example.com/v1
        kind: Rollout
        metadata: { name: r }
        spec:
          {
            template:
              {
                spec:
                  {
                    volumes: [{ name: cfg, emptyDir: {} }],
                    containers:
                      [
                        {
                          name: c,
                          image: "example.com/c:1",
                          volumeMounts: [{ name: cfg, mountPath: /etc/a, subPath: a }],
                        },
                      ],
                  },
              },
          }
    expect: { has: [/etc/a, /etc/b] }
  - name: a flag that takes no value does not swallow the next word
    spec: { workloads: [{ name: web, args: [{ args: [--leader-elect=0] }] }] }
    input: [{ workload: web, containers: [{ name: web, image: "example.com/web:2.0", args: [--leader-elect, serve] }] }]
    expect: { either: [{ has: serve }, { says: serve }] }
  - name: one flag that replaces several
    spec: { workloads: [{ name: web, args: [{ args: [--source=crd] }] }] }
    input:
      [
        {
          workload: web,
          containers: [{ name: web, image: "example.com/web:2.0", args: [--source=service, --source=ingress] }],
        },
      ]
    expect: { says: --source, values: { "Deployment/web pod.containers[web].args": [--source=crd] } }
  - name: a variable stands after the one that it refers to
    spec:
      {
        env:
          [{ name: POD, valueFrom: { fieldRef: { fieldPath: metadata.name } } }, { name: URL, value: "http://$(POD)" }],
      }
    input:
      [{ workload: web, containers: [{ name: web, image: "example.com/web:2.0", env: [{ name: URL, value: old }] }] }]
    expect: { values: { "Deployment/web pod.containers[web].env[*].name": [POD, URL] } }
  - name: probe settings for a named workload that has no probe
    spec: { workloads: [{ name: web, readinessProbes: [{ periodSeconds: 5 }] }] }
    input: [{ workload: web }]
    expect: { either: [{ says: "[pP]robe" }, { exit: 1, says: "[pP]robe" }] }
  - name: a budget that still blocks drains at the number of replicas asked for
    spec: { workloads: [{ name: web, replicas: 3 }] }
    input:
      - { workload: web }
      - {
          apiVersion: policy/v1,
          kind: PodDisruptionBudget,
          metadata: { name: b },
          spec: { minAvailable: 80%, selector: { matchLabels: { app: web } } },
        }
    expect: { says: budget-blocks-drain }
  - name: an autoscaler's minimum of zero, which the API server refuses
    spec: { workloads: [{ name: web, autoscaling: { minReplicas: 0 } }] }
    input:
      - { workload: web }
      - {
          apiVersion: autoscaling/v2,
          kind: HorizontalPodAutoscaler,
          metadata: { name: h },
          spec:
            { minReplicas: 1, maxReplicas: 5, scaleTargetRef: { apiVersion: apps/v1, kind: Deployment, name: web } },
        }
    expect: { either: [{ says: minReplicas }, { exit: 1, says: minReplicas }] }
  - name: a map written over JSON is JSON
    spec: { config: { app: { app.json: { a: 5 } } } }
    input: [{ apiVersion: v1, kind: ConfigMap, metadata: { name: app }, data: { app.json: '{"a":1,"b":2}' } }]
    expect: { lacks: "a: 5", values: { 'ConfigMap/app data["app.json"].a': 5 } }
  - name: a config among additionalManifests is neither applied nor printed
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
              spec: { registry: { allow: [registry.corp] } },
            },
          ],
      }
    expect: { either: [{ says: policy }, { exit: 1, says: policy }] }
  - name: a ConfigMap made for a Helm hook exists before that hook runs
    spec:
      { workloads: [{ name: "*", configMaps: [{ name: corp-ca, mountPath: /etc/ssl/corp, data: { ca.crt: PEM } }] }] }
    input:
      - apiVersion: batch/v1
        kind: Job
        metadata: { name: setup, annotations: { helm.sh/hook: pre-install } }
        spec:
          { template: { spec: { restartPolicy: Never, containers: [{ name: setup, image: "example.com/setup:1" }] } } }
    expect:
      {
        either: [{ says: hook }, { values: { 'ConfigMap/corp-ca metadata.annotations["helm.sh/hook"]': pre-install } }],
      }
  - name: a second run leaves a patch's container alone
    spec:
      registry: { mirrors: { "*": m.example } }
      env: [{ name: B, value: x }]
      patches:
        [
          {
            target: { kind: Deployment },
            merge: { spec: { template: { spec: { containers: [{ name: side, image: "quay.io/s/s:1" }] } } } },
          },
        ]
    input: [{ workload: web }]
    expect: { has: "name: side" }
