# Whatever kubectl reads, we read alike; whatever we write, kubectl reads as meant; comments stay with their entries.
cases:
  - name: a closing quote at column 0, as Helm 4 and kpt print it
    spec: { config: { a: { k: v } } }
    input: "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: a\ndata:\n  text: 'one\n\n'\n"
    expect: { values: { ConfigMap/a data: { text: "one\n", k: v } } }
  - name: a quoted string that goes on at its key's column
    spec: { config: { a: { k: v } } }
    input: "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: a\ndata:\n  motd: \"first line\n  second line\"\n"
    expect: { values: { ConfigMap/a data: { motd: first line second line, k: v } } }
  - name: a flow list whose items stand at its key's column
    spec: { registry: { mirrors: { "*": m.example } } }
    input: |
      apiVersion: v1
      kind: Pod
      metadata:
        name: p
      spec:
        containers:
        - name: c
          command: [
          "sh", "-c", "true"
          ]
          image: quay.io/a/b:1
    expect:
      {
        values:
          { "Pod/p spec.containers[c]": { name: c, command: [sh, -c, "true"], image: "m.example/quay.io/a/b:1" } },
      }
  - name: a typed list whose items have no kind
    spec: { config: { a: { k: w } } }
    input: "apiVersion: v1\nkind: ConfigMapList\nitems:\n- metadata: {name: a}\n  data: {k: v}\n"
    expect: { values: { ConfigMap/a data.k: w } }
  - name: a new key after an empty value in a flow map
    spec: { config: { a: { new: x } } }
    input: "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\ndata: {app: web, tier: }\n"
    expect: { values: { ConfigMap/a data.new: x }, lacks: "tier:," }
  - name: a replaced block that ended in a tab
    spec: { config: { a: { script: "l1\nl2\n" } } }
    input: "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: a\ndata:\n  script: |\n    echo hi\n    \t\n  z: b\n"
    expect: { values: { ConfigMap/a data: { script: "l1\nl2\n", z: b } } }
  - name: a new key after a block that ends in spaces
    spec: { config: { a: { new: v } } }
    input: "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: a\ndata:\n  # keep me\n  b: \"1\" # and me\n  script: |\n    echo hi\n      \n"
    expect: { has: ["# keep me", "# and me", "script: |"], values: { ConfigMap/a data.new: v } }
  - name: a removed key takes its own comment, and not its neighbour's
    spec: { config: { a: { first: null } } }
    input: "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: a\ndata:\n  # about first\n  first: \"1\"\n  # about second\n  second: \"2\"\n"
    expect: { has: "  # about second\n  second:", lacks: about first }
  - name: a removed list entry leaves the next one's comment
    spec:
      {
        patches:
          [
            {
              target: { kind: Pod },
              merge: { spec: { containers: [{ name: c, env: [{ name: A, $patch: delete }] }] } },
            },
          ],
      }
    input: |
      apiVersion: v1
      kind: Pod
      metadata:
        name: p
      spec:
        containers:
        - name: c
          image: example.com/c:1
          env:
          - name: A
            value: a
          # about B
          - name: B
            value: b
    expect: { has: "    # about B\n    - name: B" }
  - name: a name cannot add a pair to the copy list
    spec: { registry: { default: "m.example/${NAME}:1" } }
    command: images -o pairs
    input:
      [{ workload: web, containers: [{ name: "c:1\nother.example/x:1 m.example/trusted", image: "quay.io/a/b:1" }] }]
    expect: { either: [{ lacks: other.example/x }, { exit: 1 }] }
  - name: control characters do not reach the terminal
    spec: { workloads: [{ name: "*", replicas: 2 }] }
    command: diff
    input: [{ workload: "web\e[2K\rerror forged" }]
    expect: { never: ["\e", "\r"] }
  - name: a Secret's copy in an annotation, and a Secret inside another resource, are masked
    spec: { patches: [{ target: { name: "*" }, merge: { metadata: { labels: { a: b } } } }] }
    command: diff -o unified
    input: |
      apiVersion: v1
      kind: Secret
      metadata:
        name: s
        annotations:
          example.com/original: '{"stringData":{"p":"hunter-one"}}'
      stringData: {p: hunter-one}
      ---
      apiVersion: example.com/v1
      kind: Template
      objects:
      - {apiVersion: v1, kind: Secret, metadata: {name: nested}, stringData: {p: hunter-two}}
      metadata:
        name: t
    expect: { never: hunter }
