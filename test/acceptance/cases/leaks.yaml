# Secrets that were shown or written, and resources or files that were lost.
cases:
  - name: an upstream that came empty is not replaced by the config's additions
    spec:
      {
        labels: { a: b },
        additionalManifests: [{ inline: { apiVersion: v1, kind: ConfigMap, metadata: { name: extra } } }],
      }
    input: ""
    expect: { exit: 1, says: no-resources }
  - name: render --to does not delete the file of a claim that the new release lacks
    spec: {}
    command: render --to out
    input:
      - {
          apiVersion: v1,
          kind: PersistentVolumeClaim,
          metadata: { name: data, namespace: vendor },
          spec: { accessModes: [ReadWriteOnce], resources: { requests: { storage: 1Gi } } },
        }
      - { workload: web }
    files: { new.yaml: [{ workload: web }] }
    expect: {}
    next: [{ call: render -c overrides.yaml new.yaml --to out, expect: { exit: 1, says: PersistentVolumeClaim } }]
  - name: a second application does not delete the first one's files
    spec: {}
    command: render --to out
    input: [{ workload: web }]
    files:
      other.yaml: [{ apiVersion: apply-overrides.dev/v1alpha1, kind: Overrides, metadata: { name: other }, spec: {} }]
      b.yaml: [{ workload: db }]
    expect: {}
    next:
      - { call: render -c other.yaml b.yaml --to out, expect: { either: [{ exit: 0 }, { exit: 1 }] } }
      - { call: images -o list out, expect: { has: example.com/web } }
  - name: two resources with no marker between them
    spec: { labels: { a: b } }
    input: |
      apiVersion: v1
      kind: PersistentVolumeClaim
      metadata: {name: data}
      apiVersion: v1
      kind: ConfigMap
      metadata: {name: c}
    expect: { exit: 1, says: invalid-input }
  - name: a failed download in the vendor's folder is not skipped
    spec: { labels: { a: b } }
    call: render -c overrides.yaml vendor
    files:
      vendor/core.yaml: [{ workload: web }]
      vendor/crds.yaml: "404: Not Found"
    expect: { exit: 1, says: crds.yaml }
  - name: compile --into does not copy a password from valuesFrom into the HelmRelease
    spec: { edits: [{ target: { kind: ConfigMap }, path: 'data["a.yaml"].level', set: debug }] }
    call: compile -c overrides.yaml c --into release.yaml --values v.yaml
    files:
      c/Chart.yaml: |
        apiVersion: v2
        name: c
        version: 1.0.0
      c/templates/a.yaml: |
        apiVersion: v1
        kind: ConfigMap
        metadata: {name: c}
        data:
          a.yaml: |
            level: info
            password: {{ .Values.pw }}
      v.yaml: |
        pw: hunter-Two-22
      release.yaml:
        [
          {
            apiVersion: helm.toolkit.fluxcd.io/v2,
            kind: HelmRelease,
            metadata: { name: c, namespace: c },
            spec:
              {
                interval: 1m,
                valuesFrom: [{ kind: Secret, name: s }],
                chart: { spec: { chart: c, version: 1.0.0, sourceRef: { kind: HelmRepository, name: r } } },
              },
          },
        ]
      other.yaml: [{ apiVersion: apply-overrides.dev/v1alpha1, kind: Overrides, metadata: { name: other }, spec: {} }]
    expect: { either: [{ exit: 0 }, { exit: 1 }] }
    next: [{ call: render -c other.yaml release.yaml, expect: { never: hunter } }]
  - name: render --to writes no Secret data
    spec: {}
    command: render --to out
    input:
      - { apiVersion: v1, kind: Secret, metadata: { name: creds }, stringData: { password: hunter-Two-22 } }
      - { workload: web }
    expect: { exit: 1, says: secret-in-file, never: hunter }
  - name: compile --to writes no Secret data
    spec: { edits: [{ target: { kind: Secret }, path: stringData.password, set: Other-secret-99 }] }
    command: compile --to site
    input:
      - { apiVersion: v1, kind: Secret, metadata: { name: creds }, stringData: { password: hunter-Two-22 } }
      - { workload: web }
    expect: { exit: 1, says: secret-in-file }
  - name: derive prints no Secret data
    spec: {}
    call: derive input.yaml fork.yaml
    input: [{ workload: web }]
    files:
      {
        fork.yaml:
          [
            { workload: web },
            { apiVersion: v1, kind: Secret, metadata: { name: creds }, stringData: { password: hunter-Two-22 } },
          ],
      }
    expect: { either: [{ exit: 1, never: hunter }, { never: hunter, says: creds }] }
  - name: a pull request comment shows no password from a variable
    spec: {}
    call: compare -o markdown input.yaml new.yaml
    input:
      [
        {
          workload: web,
          containers: [{ name: web, image: example.com/web:1, env: [{ name: DB_PASSWORD, value: hunter-One-11 }] }],
        },
      ]
    files:
      {
        new.yaml:
          [
            {
              workload: web,
              containers: [{ name: web, image: example.com/web:1, env: [{ name: DB_PASSWORD, value: hunter-Two-22 }] }],
            },
          ],
      }
    expect: { has: DB_PASSWORD, never: hunter }
  - name: a password under a list named env is not written into the HelmRelease
    spec: { workloads: [{ name: web, args: [{ container: app, args: [--level=debug] }] }] }
    call: compile -c overrides.yaml chart --into release.yaml --values secret.yaml
    files:
      chart/Chart.yaml: |
        apiVersion: v2
        name: c
        version: 1.0.0
      chart/templates/d.yaml: |
        apiVersion: apps/v1
        kind: Deployment
        metadata: {name: web, namespace: v}
        spec:
          selector: {matchLabels: {app: web}}
          template:
            metadata: {labels: {app: web}}
            spec:
              containers:
              - name: app
                image: example.com/web:1.0
                args:
                - --level=info
                {{- with .Values.password }}
                - {{ printf "--password=%s" . | quote }}
                {{- end }}
                {{- range .Values.env }}
                - {{ printf "--%s=%s" .name .value | quote }}
                {{- end }}
                {{- with .Values.basic }}
                - --auth={{ b64enc . }}
                {{- end }}
      release.yaml: |
        apiVersion: helm.toolkit.fluxcd.io/v2
        kind: HelmRelease
        metadata: {name: web, namespace: v}
        spec:
          chartRef: {kind: OCIRepository, name: c}
          valuesFrom: [{kind: Secret, name: web}]
      secret.yaml: |
        env: [{name: DB_PASSWORD, value: Hunter-22-plain}]
      other.yaml: [{ apiVersion: apply-overrides.dev/v1alpha1, kind: Overrides, metadata: { name: other }, spec: {} }]
    expect: { either: [{ exit: 0 }, { exit: 1, says: secret-in-file }] }
    next: [{ call: render -c other.yaml release.yaml, expect: { never: [Hunter, SHVudGVy] } }]
  - name: a password in base64 is not written into the HelmRelease
    spec: { workloads: [{ name: web, args: [{ container: app, args: [--level=debug] }] }] }
    call: compile -c overrides.yaml chart --into release.yaml --values secret.yaml
    files:
      chart/Chart.yaml: |
        apiVersion: v2
        name: c
        version: 1.0.0
      chart/templates/d.yaml: |
        apiVersion: apps/v1
        kind: Deployment
        metadata: {name: web, namespace: v}
        spec:
          selector: {matchLabels: {app: web}}
          template:
            metadata: {labels: {app: web}}
            spec:
              containers:
              - name: app
                image: example.com/web:1.0
                args:
                - --level=info
                {{- with .Values.password }}
                - {{ printf "--password=%s" . | quote }}
                {{- end }}
                {{- range .Values.env }}
                - {{ printf "--%s=%s" .name .value | quote }}
                {{- end }}
                {{- with .Values.basic }}
                - --auth={{ b64enc . }}
                {{- end }}
      release.yaml: |
        apiVersion: helm.toolkit.fluxcd.io/v2
        kind: HelmRelease
        metadata: {name: web, namespace: v}
        spec:
          chartRef: {kind: OCIRepository, name: c}
          valuesFrom: [{kind: Secret, name: web}]
      secret.yaml: |
        basic: Hunter-22-plain
      other.yaml: [{ apiVersion: apply-overrides.dev/v1alpha1, kind: Overrides, metadata: { name: other }, spec: {} }]
    expect: { either: [{ exit: 0 }, { exit: 1, says: secret-in-file }] }
    next: [{ call: render -c other.yaml release.yaml, expect: { never: [Hunter, SHVudGVy] } }]
  - name: Helm's error hides a password under a list named env
    spec: {}
    call: argocd
    files:
      Chart.yaml: |
        apiVersion: v2
        name: c
        version: 1.0.0
      values.yaml: |
        env: [{name: DB_PASSWORD, value: Hunter-22-plain}]
      templates/s.yaml: |
        apiVersion: v1
        kind: Secret
        metadata: {name: s}
        stringData:
        {{- range .Values.env }}
          {{ .name }}: {{ range .value }}{{ . }}{{ end }}
        {{- end }}
    expect: { exit: 1, never: Hunter }
  - name: a CRD's \S takes a wide space, as the API server's does
    spec: { edits: [{ target: { kind: Thing }, path: spec.word, set: 日本　語 }] }
    input: |
      apiVersion: apiextensions.k8s.io/v1
      kind: CustomResourceDefinition
      metadata: {name: things.example.com}
      spec:
        group: example.com
        scope: Namespaced
        names: {kind: Thing, plural: things}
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
                    bucket: {type: string, pattern: '^([a-z0-9]+-?)+$'}
                    word: {type: string, pattern: '^\S+$'}
      ---
      apiVersion: example.com/v1
      kind: Thing
      metadata: {name: t}
      spec: {bucket: a, word: a}
    expect: { values: { Thing/t spec.word: 日本　語 } }
  - name: --results does not replace a manifest when the run succeeds
    spec: { labels: { team: a } }
    call: render -c overrides.yaml --results a.yaml input.yaml
    input: [{ workload: web }]
    files: { a.yaml: [{ workload: a }] }
    expect: { exit: 2, kept: a.yaml }
  - name: --to below a file is no internal error
    spec: { labels: { team: a } }
    call: render -c overrides.yaml input.yaml --to notes/out
    input: [{ workload: web }]
    files: { notes: "text\n" }
    expect: { exit: 1, says: load-failed }
  - name: a value that nearly fits a CRD's pattern is refused at once
    spec: { edits: [{ target: { kind: Thing }, path: spec.bucket, set: productionbackupseuropewest1archive2026_old }] }
    input: |
      apiVersion: apiextensions.k8s.io/v1
      kind: CustomResourceDefinition
      metadata: {name: things.example.com}
      spec:
        group: example.com
        scope: Namespaced
        names: {kind: Thing, plural: things}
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
                    bucket: {type: string, pattern: '^([a-z0-9]+-?)+$'}
                    word: {type: string, pattern: '^\S+$'}
      ---
      apiVersion: example.com/v1
      kind: Thing
      metadata: {name: t}
      spec: {bucket: a, word: a}
    expect: { exit: 1, says: must match the pattern }
  - name: the word Secret in a manifest does not blank kustomize's message
    spec: { labels: { team: shop } }
    call: argocd
    input:
      [
        {
          apiVersion: v1,
          kind: ConfigMap,
          metadata: { name: notes },
          data: { readme: Put the password in a Secret. All external plugins load later. },
        },
      ]
    files: { kustomization.yaml: "resources: [input.yaml]\ntransformers: [overrides.yaml]\n" }
    expect: { exit: 1, says: external plugins disabled|transformers }
  - name: the advice to fetch shows no login
    spec: {}
    call: render -c overrides.yaml input.yaml --set additionalManifests.0.URL=https://bob:Zq9-made-up@files.invalid/x.yaml?sig=Kp4-made-up
    input: [{ workload: web }]
    expect: { exit: 1, never: [Zq9-made, Kp4-made] }
