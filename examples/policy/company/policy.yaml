# One company's policy. It runs after each application's own config, and fits any of them unchanged.
apiVersion: apply-overrides.dev/v1alpha1
kind: Overrides
metadata:
  name: policy
  annotations:
    config.kubernetes.io/local-config: "true"
    config.kubernetes.io/function: |
      exec:
        path: apply-overrides
spec:
  optional: true
  registry:
    mirrors:
      "*": registry.corp/mirror
    imagePullSecrets: [{ name: corp-pull }]
    allow: [registry.corp]
  labels:
    cost-centre: "4711"
  namespace:
    labels:
      pod-security.kubernetes.io/enforce: restricted
  env:
    - { name: HTTPS_PROXY, value: "http://proxy.corp:3128" }
    - { name: NO_PROXY, value: ".svc,.cluster.local,.corp,10.0.0.0/8" }
    - { name: SSL_CERT_DIR, value: "/etc/ssl/certs:/etc/ssl/corp" }
  workloads:
    - name: "*"
      pod:
        tolerations: [{ key: platform, operator: Exists }]
        volumes: [{ name: corp-ca, configMap: { name: corp-ca, optional: true } }]
        containers:
          - name: "*"
            volumeMounts: [{ name: corp-ca, mountPath: /etc/ssl/corp, readOnly: true }]
            securityContext:
              capabilities: { drop: [ALL] }
      # A vendor's own choice stays. If it is not restricted, the cluster refuses the pod, and someone must decide.
      podDefaults:
        securityContext:
          runAsNonRoot: true
          seccompProfile: { type: RuntimeDefault }
        containers:
          - name: "*"
            securityContext: { allowPrivilegeEscalation: false }
            resources:
              requests: { cpu: 50m, memory: 64Mi }
