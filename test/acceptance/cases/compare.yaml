# The report of an upgrade.
call: &call compare -c overrides.yaml old.yaml new.yaml -o json
cases:
  - name: an upstream change that the config hides
    spec: { config: { app: { exclusions: mine } } }
    call: *call
    files:
      old.yaml: [{ apiVersion: v1, kind: ConfigMap, metadata: { name: app }, data: { exclusions: a, other: a } }]
      new.yaml: [{ apiVersion: v1, kind: ConfigMap, metadata: { name: app }, data: { exclusions: b, other: b } }]
    expect:
      {
        values:
          {
            "shadowed[*].field": [data.exclusions],
            "shadowed[0].old": a,
            "shadowed[0].new": b,
            "shadowed[0].yours": mine,
          },
      }
  - name: a mirror hides nothing, and a pin does
    spec: { registry: { mirrors: { "*": m.example }, override: { cache: "m.example/redis:7.0" } } }
    call: *call
    files:
      old.yaml: [{ workload: web }, { workload: cache, containers: [{ name: cache, image: "redis:7.0" }] }]
      new.yaml:
        [
          { workload: web, containers: [{ name: web, image: "example.com/web:3.0" }] },
          { workload: cache, containers: [{ name: cache, image: "redis:7.2" }] },
        ]
    expect:
      {
        values:
          {
            "shadowed[*].new": ["redis:7.2"],
            images.added: ["m.example/example.com/web:3.0"],
            images.removed: ["m.example/example.com/web:2.0"],
          },
      }
  - name: a renamed workload
    spec: { workloads: [{ name: web, replicas: 2 }] }
    call: *call
    files: { old.yaml: [{ workload: web }], new.yaml: [{ workload: web-ui }] }
    expect: { has: web-ui, values: { unmatched.length: 1, resources.added.length: 1, resources.removed.length: 1 } }
  - name: upstream adopts a value
    spec: { workloads: [{ name: web, priorityClassName: high }] }
    call: *call
    files: { old.yaml: [{ workload: web }], new.yaml: [{ workload: web, priorityClassName: high }] }
    expect: { values: { redundant.length: 1, shadowed: [] } }
  - name: a selector that cannot be changed in place
    spec: {}
    call: compare -c overrides.yaml old.yaml new.yaml --exit-code
    files:
      old.yaml: [{ workload: web }]
      new.yaml:
        [
          {
            apiVersion: apps/v1,
            kind: Deployment,
            metadata: { name: web },
            spec:
              {
                selector: { matchLabels: { name: web } },
                template:
                  {
                    metadata: { labels: { name: web } },
                    spec: { containers: [{ name: web, image: "example.com/web:2.0" }] },
                  },
              },
          },
        ]
    expect: { exit: 3, has: selector }
  - name: two Knative versions
    kind: KnativeEventing
    spec:
      {
        version: "1.22",
        registry: { override: { eventing-controller/eventing-controller: "m.example/controller:1.22" } },
      }
    call: compare -c overrides.yaml 1.22 1.23 -o json
    expect: { values: { "shadowed[*].yours": ["m.example/controller:1.22"] } }
