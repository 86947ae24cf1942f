# Input that was refused or damaged, misses that passed, and leaks.
text:
  &text { apiVersion: v1, kind: ConfigMap, metadata: { name: app }, data: { notes: "level=debug\nfallback=info\n" } }
secret:
  &secret {
    apiVersion: v1,
    kind: Secret,
    metadata: { name: keys },
    stringData: { token: Zq9-made-up-Value, users.yaml: "users:\n- {name: Zq9-made-up-Value, role: a}\n" },
  }
holder:
  &holder {
    workload: web,
    containers:
      [{ name: web, image: "example.com/web:2.0", args: [--key=Zq9-made-up-Value, --token, Zq9-made-up-Value] }],
  }
flags: &flags { workload: web, containers: [{ name: web, image: "example.com/web:2.0", args: [--min, "1"] }] }
container: &container "spec.template.spec.containers[web].args"
cases:
  - name: a long text before a key, in a document with a variable
    spec: { config: { app: { more: a } } }
    input:
      - |
        apiVersion: v1
        data:
          notes: |
            line 00 of a text that is longer than a key may be
            line 01 of a text that is longer than a key may be
            line 02 of a text that is longer than a key may be
            line 03 of a text that is longer than a key may be
            line 04 of a text that is longer than a key may be
            line 05 of a text that is longer than a key may be
            line 06 of a text that is longer than a key may be
            line 07 of a text that is longer than a key may be
            line 08 of a text that is longer than a key may be
            line 09 of a text that is longer than a key may be
            line 10 of a text that is longer than a key may be
            line 11 of a text that is longer than a key may be
            line 12 of a text that is longer than a key may be
            line 13 of a text that is longer than a key may be
            line 14 of a text that is longer than a key may be
            line 15 of a text that is longer than a key may be
            line 16 of a text that is longer than a key may be
            line 17 of a text that is longer than a key may be
            line 18 of a text that is longer than a key may be
            line 19 of a text that is longer than a key may be
            line 20 of a text that is longer than a key may be
            line 21 of a text that is longer than a key may be
            line 22 of a text that is longer than a key may be
            line 23 of a text that is longer than a key may be
        kind: ConfigMap
        metadata:
          name: app
          namespace: ${STAGE}
    expect: { quiet: true, values: { ConfigMap/app data.more: a } }
  - name: a long text before a key, in a document with an anchor
    spec: { labels: { team: a } }
    input:
      - |
        apiVersion: v1
        data:
          notes: |
            line 00 of a text that is longer than a key may be
            line 01 of a text that is longer than a key may be
            line 02 of a text that is longer than a key may be
            line 03 of a text that is longer than a key may be
            line 04 of a text that is longer than a key may be
            line 05 of a text that is longer than a key may be
            line 06 of a text that is longer than a key may be
            line 07 of a text that is longer than a key may be
            line 08 of a text that is longer than a key may be
            line 09 of a text that is longer than a key may be
            line 10 of a text that is longer than a key may be
            line 11 of a text that is longer than a key may be
            line 12 of a text that is longer than a key may be
            line 13 of a text that is longer than a key may be
            line 14 of a text that is longer than a key may be
            line 15 of a text that is longer than a key may be
            line 16 of a text that is longer than a key may be
            line 17 of a text that is longer than a key may be
            line 18 of a text that is longer than a key may be
            line 19 of a text that is longer than a key may be
            line 20 of a text that is longer than a key may be
            line 21 of a text that is longer than a key may be
            line 22 of a text that is longer than a key may be
            line 23 of a text that is longer than a key may be
        kind: ConfigMap
        metadata:
          name: app
          labels: &common
            stage: test
    expect: { quiet: true, values: { ConfigMap/app metadata.labels.team: a } }

  - name: a sidecar does not excuse a misspelt mirror
    spec:
      {
        registry: { mirrors: { exmaple.com: m.example } },
        workloads: [{ name: web, sidecars: [{ name: logs, image: "other.example/logs:1" }] }],
      }
    input: [{ workload: web }]
    expect: { exit: 1, says: unmatched.*exmaple }
  - name: what the config adds does not excuse an image rule
    spec:
      registry: { overrides: [{ from: old.example/web, repository: m.example/patched }] }
      additionalManifests:
        [
          {
            inline:
              {
                apiVersion: v1,
                kind: ConfigMap,
                metadata: { name: params },
                data: { web-image: "m.example/patched:1" },
              },
          },
        ]
    input: [{ workload: web }]
    expect: { exit: 1, says: unmatched.*old.example }
  - name: a misspelt text to replace, where the new text stands too
    spec: { edits: [{ target: { name: app }, path: data.notes, replace: { from: degub, to: info } }] }
    input: [*text]
    expect: { either: [{ says: degub }, { exit: 1, says: degub }] }
  - name: a misspelt rename, where the new name exists
    spec: { edits: [{ target: { kind: ConfigMap, name: setings }, path: metadata.name, set: app }] }
    input: [*text, { apiVersion: v1, kind: ConfigMap, metadata: { name: settings } }]
    expect: { either: [{ says: setings }, { exit: 1, says: setings }] }
  - name: a misspelt source namespace, where the target has a resource
    spec: { namespace: { name: platform, from: [vendro] } }
    input: [{ workload: web }, { apiVersion: v1, kind: ConfigMap, metadata: { name: app, namespace: platform } }]
    expect: { either: [{ says: vendro }, { exit: 1, says: vendro }] }
  - name: an empty list under pod
    spec: { workloads: [{ name: web, pod: { tolerations: [] } }] }
    input: [{ workload: web, tolerations: [{ key: a, operator: Exists }] }]
    expect: { says: tolerations }
  - name: a tag whose repository is the operator's own
    spec: { registry: { mirrors: { "*": m.example }, allow: [m.example] } }
    input:
      [
        { workload: web },
        { apiVersion: example.com/v1, kind: Store, metadata: { name: main }, spec: { image: { tag: v1.2.0 } } },
      ]
    expect: { says: Store }
  - name: allow cannot see the chart of a release
    spec: { registry: { mirrors: { "*": m.example }, allow: [m.example] } }
    input:
      [
        { workload: web },
        {
          apiVersion: helm.toolkit.fluxcd.io/v2,
          kind: HelmRelease,
          metadata: { name: db },
          spec: { chart: { spec: { chart: db } } },
        },
      ]
    expect: { says: HelmRelease }
  - name: find on a registry inside a text
    spec:
      {
        registry:
          { mirrors: { "*": m.example }, find: [{ kind: ConfigMap, path: 'data["op.yaml"].container-registry' }] },
      }
    input:
      [
        {
          apiVersion: v1,
          kind: ConfigMap,
          metadata: { name: op },
          data: { op.yaml: "verbosity: 0\ncontainer-registry: images.example.com\n" },
        },
      ]
    expect: { values: { 'ConfigMap/op data["op.yaml"].container-registry': m.example/images.example.com } }
  - name: a new tag is not defeated by a sha field
    spec: { registry: { overrides: [{ from: example.com/acme/a, tag: "2.0" }] } }
    input:
      [
        {
          apiVersion: example.com/v1,
          kind: Store,
          metadata: { name: a },
          spec:
            {
              image:
                {
                  repository: example.com/acme/a,
                  tag: "1.0",
                  sha: 1f1f1f1f1f1f1f1f1f1f1f1f1f1f1f1f1f1f1f1f1f1f1f1f1f1f1f1f1f1f1f1f,
                },
            },
        },
      ]
    expect: { either: [{ lacks: 1f1f1f1f }, { says: sha }] }
  - name: the lock wins over a digest inside a tag field
    spec:
      {
        registry:
          {
            pin: true,
            digests:
              { "example.com/acme/a:1.0": "sha256:2e2e2e2e2e2e2e2e2e2e2e2e2e2e2e2e2e2e2e2e2e2e2e2e2e2e2e2e2e2e2e2e" },
          },
      }
    input:
      [
        {
          apiVersion: example.com/v1,
          kind: Store,
          metadata: { name: a },
          spec:
            {
              image:
                {
                  repository: example.com/acme/a,
                  tag: "1.0@sha256:1f1f1f1f1f1f1f1f1f1f1f1f1f1f1f1f1f1f1f1f1f1f1f1f1f1f1f1f1f1f1f1f",
                },
            },
        },
      ]
    expect: { has: "1.0@sha256:2e2e" }

  - name: words added to a command line stay whole
    spec: { edits: [{ target: { name: web }, path: *container, add: [--max, "1", --set, a=1, --set, b=2] }] }
    input: [*flags]
    expect: { values: { "Deployment/web pod.containers[web].args": [--min, "1", --max, "1", --set, a=1, --set, b=2] } }
  - name: a removed switch does not take a subcommand in silence
    spec: { workloads: [{ name: web, args: [{ remove: [--debug] }] }] }
    input:
      [{ workload: web, containers: [{ name: web, image: "example.com/web:2.0", args: [--debug, serve, --port=80] }] }]
    expect: { either: [{ has: serve }, { says: serve }] }
  - name: removing one embedded document leaves the others
    spec: { edits: [{ target: { name: app }, path: 'data["all.yaml"][b]', set: null }] }
    input:
      [
        {
          apiVersion: v1,
          kind: ConfigMap,
          metadata: { name: app },
          data: { all.yaml: "# keep me\nname: a\nversion: 1.10\nmode: 0644\n---\nname: b\n---\nname: c\n" },
        },
      ]
    command: render
    expect:
      { values: { 'ConfigMap/app data["all.yaml"]': "# keep me\nname: a\nversion: 1.10\nmode: 0644\n---\nname: c\n" } }
  - name: embedded text stays text
    call: render -c c.yaml input.yaml
    files:
      c.yaml: |
        apiVersion: apply-overrides.dev/v1alpha1
        kind: Overrides
        metadata: {name: c}
        spec:
          edits: [{target: {name: app}, path: 'data["a.yaml"].version', set: 1.10}]
    input: [{ apiVersion: v1, kind: ConfigMap, metadata: { name: app }, data: { a.yaml: "version: \"1.9\"\n" } }]
    expect: { values: { 'ConfigMap/app data["a.yaml"].version': "1.10" } }
  - name: a map is not written over an INI file in silence
    spec: { config: { app: { app.ini: { mail: { enabled: true } } } } }
    input:
      [
        {
          apiVersion: v1,
          kind: ConfigMap,
          metadata: { name: app },
          data: { app.ini: "[login]\nenabled = false\n[mail]\nenabled = false\n" },
        },
      ]
    expect: { says: app.ini }
  - name: lines added to a text
    spec: { edits: [{ target: { name: rbac }, path: 'data["policy.csv"]', add: ["g, testers, role:reader"] }] }
    input:
      [{ apiVersion: v1, kind: ConfigMap, metadata: { name: rbac }, data: { policy.csv: "g, owners, role:admin\n" } }]
    expect:
      {
        quiet: true,
        values: { 'ConfigMap/rbac data["policy.csv"]': "g, owners, role:admin\ng, testers, role:reader\n" },
      }
  - name: an added entry that a later edit changes is added once
    spec:
      edits:
        - { target: { name: web }, path: spec.template.spec.tolerations, add: [{ key: a, operator: Exists }] }
        - { target: { name: web }, path: "spec.template.spec.tolerations[*].effect", set: NoSchedule }
    input: [{ workload: web }]
    expect: { has: NoSchedule }
  - name: an inline resource replaces one that moves, twice alike
    spec:
      {
        namespace: { name: platform },
        additionalManifests:
          [
            {
              inline:
                { apiVersion: v1, kind: ConfigMap, metadata: { name: app, namespace: vendor }, data: { a: mine } },
            },
          ],
      }
    input:
      [
        { workload: web, meta: { namespace: vendor } },
        { apiVersion: v1, kind: ConfigMap, metadata: { name: app, namespace: vendor }, data: { a: theirs } },
      ]
    expect: { lacks: theirs }

  - name: results do not overwrite an input in a folder
    spec: { labels: { a: b } }
    call: render -c overrides.yaml vendor --results vendor/web.yaml
    files: { vendor/web.yaml: [{ workload: web }] }
    expect: { kept: vendor/web.yaml, either: [{ exit: 1 }, { exit: 2 }] }
  - name: extra resources do not overwrite the fork
    call: derive old fork --extra fork/web.yaml
    files: { old/web.yaml: [{ workload: web }], fork/web.yaml: [{ workload: web }, *text] }
    expect: { kept: fork/web.yaml, either: [{ exit: 1 }, { exit: 2 }] }
  - name: the choices in an error hold no Secret's value
    spec: { edits: [{ target: { name: web }, path: "spec.template.spec.containers[web].args[--verbose]", set: x }] }
    input: [*secret, *holder]
    expect: { exit: 1, never: Zq9-made }
  - name: a warning about a flag holds none
    spec: { workloads: [{ name: web, args: [{ remove: [--token] }] }] }
    command: diff
    input: [*secret, *holder]
    expect: { never: Zq9-made }
  - name: a path inside a Secret holds none
    spec: { edits: [{ target: { kind: Secret }, path: 'stringData["users.yaml"].users[0].role', set: b }] }
    call: compare -c overrides.yaml old.yaml new.yaml -o markdown
    files:
      old.yaml: [*secret]
      new.yaml:
        [
          {
            apiVersion: v1,
            kind: Secret,
            metadata: { name: keys },
            stringData: { token: Zq9-made-up-Value, users.yaml: "users:\n- {name: Zq9-made-up-Value, role: c}\n" },
          },
        ]
    expect: { never: Zq9-made }

  - name: an accepted warning is quiet
    spec:
      {
        edits: [{ target: { name: web }, path: spec.template.spec.futureField, set: 1 }],
        accept: [{ code: unknown-field, reason: our cluster is newer }],
        failOnWarnings: true,
      }
    input: [{ workload: web }]
    expect: { quiet: true }
  - name: a warning accepted for one resource fails the build on another
    spec:
      namespace: { name: platform }
      failOnWarnings: true
      accept: [{ code: dangling-reference, target: { name: web } }]
    input:
      - {
          workload: web,
          meta: { namespace: vendor },
          containers: [{ name: web, image: "example.com/web:2.0", args: [--watch=vendor] }],
        }
      - {
          workload: api,
          meta: { namespace: vendor },
          containers: [{ name: api, image: "example.com/api:2.0", args: [--watch=vendor] }],
        }
    expect: { exit: 1, says: "dangling-reference.*api", never: platform/web }
  - name: an error cannot be accepted
    spec: { workloads: [{ name: wbe, replicas: 2 }], accept: [{ code: unmatched }] }
    input: [{ workload: web }]
    expect: { exit: 1, says: wbe, never: unknown-field }
