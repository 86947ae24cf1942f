# An application keeps its resources when it moves to the plugin.
chart: &chart
  Chart.yaml: "apiVersion: v2\nname: c\nversion: 1.0.0\n"
  values.yaml: "level: info\nzone: a\n"
  values-prod.yaml: "level: warn\n"
  templates/c.yaml: "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: {{ .Release.Name }}}\ndata: {level: {{ .Values.level }}, zone: {{ .Values.zone }}}\n"
cases:
  - name: a release name, value files and values
    spec: {}
    call: argocd
    files: *chart
    env:
      ARGOCD_APP_NAME: app
      ARGOCD_APP_PARAMETERS: '[{"name":"releaseName","string":"shop"},{"name":"valueFiles","array":["values-prod.yaml"]},{"name":"values","string":"zone: b"}]'
    expect: { values: { ConfigMap/shop data: { level: warn, zone: b } } }
  - name: several configs
    spec: { workloads: [{ name: web, replicas: 2 }] }
    call: argocd
    input: [{ workload: web }]
    files:
      {
        policy.yaml:
          [
            {
              apiVersion: apply-overrides.dev/v1alpha1,
              kind: Overrides,
              metadata: { name: policy },
              spec: { registry: { mirrors: { "*": m.example } } },
            },
          ],
      }
    env: { ARGOCD_APP_PARAMETERS: '[{"name":"config","array":["overrides.yaml","policy.yaml"]}]' }
    expect:
      {
        values:
          {
            Deployment/web spec.replicas: 2,
            "Deployment/web pod.containers[web].image": "m.example/example.com/web:2.0",
          },
      }
  - name: a file that Argo CD is told to skip
    spec: {}
    call: argocd
    input: [{ workload: web }]
    files: { sample.yaml: "# +argocd:skip-file-rendering\napiVersion: v1\nkind: ConfigMap\nmetadata: {name: sample}\n" }
    expect: { lacks: sample }
  - name: Jsonnet, which Argo CD would have rendered, is not left out in silence
    spec: {}
    call: argocd
    input: [{ workload: web }]
    files: { c.jsonnet: "{apiVersion: 'v1', kind: 'ConfigMap', metadata: {name: 'c'}}\n" }
    expect: { exit: 1, says: c.jsonnet }
  - name: a tool's error does not show a Secret's data
    spec: {}
    call: argocd
    files: { kustomization.yaml: "secretGenerator:\n- name: s\n  literals: [password=hunter-one, other]\n" }
    expect: { exit: 1, never: hunter }
