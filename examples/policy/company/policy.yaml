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
  commonMetadata:
    # Under Flux, no patch reaches a chart's crds/.
    except: [{ kind: CustomResourceDefinition }]
  namespace:
    # These only report. To enforce a level would stop the pods that do not meet it, so that is each application's step.
    labels:
      pod-security.kubernetes.io/warn: restricted
      pod-security.kubernetes.io/audit: restricted
  workloads:
    # For every pod. What a vendor has set stays.
    - name: "*"
      pod:
        tolerations: [{ key: platform, operator: Exists }]
      podDefaults:
        volumes: [{ name: corp-ca, configMap: { name: corp-ca, optional: true } }]
        containers:
          - name: "*"
            env:
              - { name: HTTPS_PROXY, value: "http://proxy.corp:3128" }
              - { name: NO_PROXY, value: "localhost,127.0.0.1,.svc,.cluster.local,.corp,10.0.0.0/8" }
              - { name: SSL_CERT_DIR, value: "/etc/ssl/certs:/etc/ssl/corp" }
            volumeMounts: [{ name: corp-ca, mountPath: /etc/ssl/corp, readOnly: true }]
            resources:
              requests: { cpu: 50m, memory: 64Mi }
    # A manifest does not show which user an image runs as. So this is only for the workloads that an application's own
    # config has labelled, once someone has looked at their images.
    - name: "*"
      labelSelector: policy.corp/non-root=true
      podDefaults:
        securityContext:
          seccompProfile: { type: RuntimeDefault }
        containers:
          - name: "*"
            securityContext:
              runAsNonRoot: true
              allowPrivilegeEscalation: false
              capabilities: { drop: [ALL] }
  edits:
    # A vendor's own list gains our hosts, in either spelling. `pod.*[*]` is each container and init container.
    - target: { name: "*" }
      path: pod.*[*].env[NO_PROXY].value
      separator: ","
      add: [localhost, 127.0.0.1, .svc, .cluster.local, .corp, 10.0.0.0/8]
    - target: { name: "*" }
      path: pod.*[*].env[no_proxy].value
      separator: ","
      add: [localhost, 127.0.0.1, .svc, .cluster.local, .corp, 10.0.0.0/8]
