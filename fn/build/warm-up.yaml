# A typical run. Whatever it executes is in the code cache.
apiVersion: config.kubernetes.io/v1
kind: ResourceList
items:
  - apiVersion: v1
    kind: Namespace
    metadata:
      name: shop
  - apiVersion: apps/v1
    kind: Deployment
    metadata:
      name: web
      namespace: shop
      annotations:
        internal.config.kubernetes.io/index: "0"
        internal.config.kubernetes.io/previousNames: web
    spec:
      replicas: 1
      selector:
        matchLabels: { app: web }
      template:
        metadata:
          labels:
            app: web # a comment
        spec:
          containers:
            - name: web
              image: example.com/shop/web:1.0
              args: ["--helper-image=example.com/shop/helper:1.0", "--cache=redis:6379"]
              env:
                - name: WORKER_IMAGE
                  value: "shop/worker:1.0"
              ports:
                - { name: http, containerPort: 8080 }
              readinessProbe:
                httpGet: { path: /ready, port: http }
              securityContext:
                runAsNonRoot: true
                capabilities:
                  drop: [ALL]
              resources:
                requests: { cpu: 100m }
              volumeMounts:
                - { name: settings, mountPath: /settings }
          volumes:
            - name: settings
              emptyDir: {}
  - apiVersion: autoscaling/v2
    kind: HorizontalPodAutoscaler
    metadata:
      name: web
    spec:
      scaleTargetRef: { kind: Deployment, name: web }
      maxReplicas: 4
  - apiVersion: policy/v1
    kind: PodDisruptionBudget
    metadata:
      name: web
    spec:
      maxUnavailable: 1
      selector:
        matchLabels: { app: web }
  - apiVersion: v1
    kind: ConfigMap
    metadata:
      name: config-web
    data:
      note: >-
        folded
        text
      job: |
        image: example.com/shop/job@sha256:0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef
        retries: 3
functionConfig:
  apiVersion: apply-overrides.dev/v1alpha1
  kind: Overrides
  metadata:
    name: warm-up
  spec:
    registry:
      mirrors: { "*": mirror.example }
      override: { web/web: mirror.example/web:2 }
      imagePullSecrets: [{ name: pull }]
      allow: [mirror.example]
    labels: { owner: shop }
    namespace:
      labels: { owner: shop }
    config:
      web: { level: debug }
    workloads:
      - name: web
        replicas: 2
        labels: { team: shop }
        env: [{ container: web, envVars: [{ name: LEVEL, value: debug }] }]
        resources: [{ container: web, limits: { memory: 1Gi } }]
      - name: "*"
        pod:
          tolerations: [{ key: platform, operator: Exists }]
        podDefaults:
          volumes: [{ name: ca, configMap: { name: ca, optional: true } }]
          containers:
            - name: "*"
              env: [{ name: PROXY, value: "http://proxy.example:3128" }]
              volumeMounts: [{ name: ca, mountPath: /ca }]
              resources: { requests: { memory: 64Mi } }
    edits:
      - { target: { name: "*" }, path: "pod.*[*].env[LEVEL].value", separator: ",", add: [trace] }
      - { target: { kind: ConfigMap }, path: data.mode, set: fast }
    commonMetadata:
      except: [{ kind: PodDisruptionBudget }]
