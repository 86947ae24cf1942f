# No damage; and an image that is not moved is never missed in silence.
guarded: &guarded { registry: { mirrors: { "*": m.example }, allow: [m.example] } }
controller:
  &controller { workload: controller, containers: [{ name: controller, image: "quay.io/acme/controller:v1.0.0" }] }
cases:
  - name: allow judges the output of the whole run
    spec: [*guarded, { registry: { override: { web: "busybox:1.36" } } }]
    input: [{ workload: web }]
    expect: { exit: 1, says: busybox }
  - name: a bare name below a shared prefix is not on Docker Hub
    spec: *guarded
    input:
      - *controller
      - apiVersion: v1
        kind: ConfigMap
        metadata: { name: c }
        data:
          images.yaml: |
            base: quay.io/acme
            components:
              server:
                image: acme-server
                tag: v1.2.3
    expect:
      either:
        - { has: ["base: m.example/quay.io/acme\n", "image: acme-server\n"] }
        - { has: "image: acme-server\n", says: "quay.io/acme" }
  - name: nor is one in a chart's values, however much its section looks like a container
    spec: *guarded
    input:
      - *controller
      - apiVersion: v1
        kind: ConfigMap
        metadata: { name: c }
        data:
          {
            values: '{"global": {"hub": "quay.io/acme"}, "agent": {"env": {}, "hub": "", "image": "agent", "resources": {}, "tag": "", "volumeMounts": []}}',
          }
    expect: { lacks: library/agent }
  - name: a doubtful image is still reported once its neighbours have moved
    spec: *guarded
    input:
      [
        *controller,
        {
          apiVersion: v1,
          kind: ConfigMap,
          metadata: { name: c },
          data: { scanner.dbRepository: quay.io/acme/scanner-db },
        },
      ]
    expect: { either: [{ says: scanner-db }, { has: m.example/quay.io/acme/scanner-db }] }
  - name: repository and tag in dotted keys
    spec: *guarded
    input:
      [
        *controller,
        {
          apiVersion: v1,
          kind: ConfigMap,
          metadata: { name: c },
          data: { scanner.repository: ghcr.io/acme/scanner, scanner.tag: 0.7.0 },
        },
      ]
    expect: { values: { ConfigMap/c data: { scanner.repository: m.example/ghcr.io/acme/scanner, scanner.tag: 0.7.0 } } }
  - name: registry, repository and name spell one image
    spec: *guarded
    command: images -o pairs
    input:
      [
        {
          apiVersion: example.com/v1,
          kind: Settings,
          metadata: { name: c },
          spec: { images: { logger: { registry: ghcr.io, repository: acme, name: logger, tag: v2.0.0 } } },
        },
      ]
    expect: { has: "ghcr.io/acme/logger:v2.0.0 m.example/ghcr.io/acme/logger:v2.0.0" }
  - name: a registry on its own, under a key that says image
    spec: *guarded
    input:
      [
        *controller,
        {
          apiVersion: example.com/v1,
          kind: Release,
          metadata: { name: r },
          spec: { values: { image: { registry: ghcr.io } } },
        },
      ]
    expect: { either: [{ says: ghcr.io }, { has: "registry: m.example/ghcr.io" }] }
  - name: find settles a prefix
    spec: { registry: { mirrors: { "*": m.example }, allow: [m.example], find: [{ kind: Release, path: spec.hub }] } }
    input: [{ apiVersion: example.com/v1, kind: Release, metadata: { name: r }, spec: { hub: ghcr.io } }]
    expect: { quiet: true, values: { Release/r spec.hub: m.example/ghcr.io } }
  - name: a literal repository with a variable tag
    spec: *guarded
    input:
      [
        {
          apiVersion: example.com/v1,
          kind: Task,
          metadata: { name: t },
          spec: { steps: [{ name: build, image: "docker.io/library/golang:$(params.version)" }] },
        },
      ]
    expect: { values: { "Task/t spec.steps[build].image": "m.example/docker.io/library/golang:$(params.version)" } }
  - name: escapes inside embedded JSON and YAML
    spec: *guarded
    input:
      - apiVersion: v1
        kind: ConfigMap
        metadata: { name: c }
        data: { a.json: '{"image":"quay.io\/a\/slashes:1.0"}', b.yaml: "image: \"quay.io/a/\\\n  wrapped:1.0\"\n" }
    expect:
      {
        values:
          {
            'ConfigMap/c data["a.json"].image': "m.example/quay.io/a/slashes:1.0",
            'ConfigMap/c data["b.yaml"].image': "m.example/quay.io/a/wrapped:1.0",
          },
      }
  - name: TOML
    spec: *guarded
    input:
      [
        {
          apiVersion: v1,
          kind: ConfigMap,
          metadata: { name: c },
          data:
            {
              runner.toml: "[runners.kubernetes]\n  image = \"alpine:3.20\"\n  helper_image = \"example.com/helper:x86_64-v17.0\"\n",
            },
        },
      ]
    expect: { has: ["m.example/docker.io/library/alpine:3.20", "m.example/example.com/helper:x86_64-v17.0"] }
  - name: fields that hold an image by their type, even a bare one
    spec: *guarded
    input:
      [
        {
          workload: web,
          volumes: [{ name: v, image: { reference: alpine } }],
          containers:
            [{ name: web, image: "example.com/web:2.0", env: [{ name: RELATED_IMAGE_CACHE, value: memcached }] }],
        },
      ]
    expect:
      values:
        Deployment/web pod.volumes[v].image.reference: m.example/docker.io/library/alpine
        Deployment/web pod.containers[web].env[RELATED_IMAGE_CACHE].value: m.example/docker.io/library/memcached
  - name: an image in a Secret is reported by its place, and not shown or changed
    spec: *guarded
    input:
      [
        *controller,
        {
          apiVersion: v1,
          kind: Secret,
          metadata: { name: hub-values },
          stringData: { values.yaml: "user:\n  image: quay.io/acme/notebook:4.1.0\n" },
        },
      ]
    expect: { says: hub-values, has: "image: quay.io/acme/notebook:4.1.0" }
  - name: code and durations are no images
    spec: *guarded
    input:
      [
        *controller,
        {
          apiVersion: v1,
          kind: ConfigMap,
          metadata: { name: c },
          data:
            {
              hub.py: "image = get_config(\"user.image.name\")\nimage = f\"{image}:{tag}\"\n",
              c.yaml: "timeout:\n  perImage: 1h\n",
            },
        },
      ]
    expect: { quiet: true }
  - name: a pair keeps the tag of a pinned image
    spec: *guarded
    command: images -o pairs
    input:
      [
        {
          workload: web,
          containers:
            [
              {
                name: web,
                image: "example.com/web:1.0@sha256:eaa75c23ec8c2c805a0f26e19dc1f5d6d1cd29b1a03d9668485299335aaf1dd8",
              },
            ],
        },
      ]
    expect:
      {
        has:
          ["@sha256:eaa75c23ec8c2c805a0f26e19dc1f5d6d1cd29b1a03d9668485299335aaf1dd8 m.example/example.com/web:1.0\n"],
      }
  - name: a pair that would put one version under another's tag
    spec: { registry: { overrides: [{ from: example.com/web, image: "m.example/web:1.0" }] } }
    command: images -o pairs
    input: [{ workload: web }]
    expect: { says: "web:1.0" }
  - name: a pair whose tag stands elsewhere
    spec: *guarded
    command: images -o pairs
    input:
      [
        {
          apiVersion: example.com/v1,
          kind: Plan,
          metadata: { name: p },
          spec: { version: v1.30.2, upgrade: { image: acme/upgrader } },
        },
      ]
    expect: { says: acme/upgrader }
  - name: a target that drops the tag
    spec: { registry: { overrides: [{ from: example.com/web, image: m.example/web }] } }
    input: [{ workload: web }]
    expect: { says: "tag|latest" }
  - name: a pull secret that cannot follow an image into a custom resource
    spec: { registry: { mirrors: { "*": m.example }, imagePullSecrets: [{ name: pull }] } }
    input:
      [
        *controller,
        {
          apiVersion: example.com/v1,
          kind: Database,
          metadata: { name: orders },
          spec: { image: "quay.io/acme/db:16.2" },
        },
      ]
    expect: { says: orders }
