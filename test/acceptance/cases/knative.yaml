# KnativeServing and KnativeEventing resources as people write them.
cases:
  - name: a resource with no version, in one file with an application
    call: render -c all.yaml
    files:
      all.yaml:
        - {
            apiVersion: operator.knative.dev/v1beta1,
            kind: KnativeServing,
            metadata: { name: knative-serving, namespace: knative-serving },
          }
        - {
            apiVersion: serving.knative.dev/v1,
            kind: Service,
            metadata: { name: hello },
            spec: { template: { spec: { containers: [{ image: "example.com/hello:1" }] } } },
          }
    expect: { values: { Deployment/activator kind: Deployment, Service/hello kind: Service } }
  - name: TLS versions, which the operator's schema makes numbers, become Istio's names
    kind: KnativeServing
    spec:
      version: "1.23"
      ingress:
        istio:
          enabled: true
          knative-ingress-gateway:
            servers:
              [
                {
                  port: { number: 443, name: https, protocol: HTTPS },
                  hosts: ["*"],
                  tls: { mode: SIMPLE, credentialName: c, minProtocolVersion: 3, maxProtocolVersion: 4 },
                },
              ]
    expect:
      {
        values:
          {
            "Gateway/knative-ingress-gateway spec.servers[0].tls":
              { mode: SIMPLE, credentialName: c, minProtocolVersion: TLSV1_2, maxProtocolVersion: TLSV1_3 },
          },
      }
  - name: an aggregated role claims no rules, which each apply would empty
    kind: KnativeEventing
    spec: { version: "1.23" }
    expect:
      { values: { ClusterRole/addressable-resolver kind: ClusterRole, ClusterRole/addressable-resolver rules: null } }
  - name: a key that is nearly one that the ConfigMap's example lists
    kind: KnativeServing
    spec: { version: "1.23", config: { autoscaler: { enable-scale-to-zeor: "false" } } }
    expect: { says: enable-scale-to-zero }
  - name: keys that are free by design are not doubted
    kind: KnativeServing
    spec:
      {
        version: "1.23",
        config:
          {
            domain: { apps.example.org: "" },
            logging: { loglevel.controller: debug },
            autoscaler: { enable-scale-to-zero: "false" },
          },
      }
    expect: { quiet: true }
  - name: an old spelling that the shipped key shadows
    kind: KnativeServing
    spec: { version: "1.23", config: { deployment: { queueSidecarImage: "example.com/queue:1" } } }
    expect: { says: queue-sidecar-image }
  - name: Kourier is loaded, and the class is still Istio's
    kind: KnativeServing
    spec: { version: "1.23", ingress: { kourier: { enabled: true } } }
    expect: { says: ingress-class }
  - name: Kourier with its class, in the old spelling too
    kind: KnativeServing
    spec:
      {
        version: "1.23",
        ingress: { kourier: { enabled: true } },
        config: { network: { ingress.class: kourier.ingress.networking.knative.dev } },
      }
    expect: { quiet: true }
  - name: the local gateway's Service leaves the namespace that its own address names
    kind: KnativeServing
    spec:
      version: "1.23"
      config:
        {
          istio:
            {
              local-gateways: "- {name: knative-local-gateway, namespace: knative-serving, service: knative-local-gateway.istio-system.svc.cluster.local}\n",
            },
        }
    expect: { says: istio-system }
  - name: with security guard, queue-proxy misses the real sidecar
    kind: KnativeServing
    spec:
      {
        version: "1.23",
        security: { securityGuard: { enabled: true } },
        registry: { override: { queue-proxy: "m.example/queue:1" } },
      }
    expect: { says: queue-sidecar-image }
  - name: a field that has moved since v1alpha1
    kind: KnativeServing
    spec: { version: "1.23", knative-ingress-gateway: { selector: { custom: gateway } } }
    expect:
      {
        either:
          [
            { says: ingress.istio.knative-ingress-gateway },
            { values: { Gateway/knative-ingress-gateway spec.selector: { custom: gateway } } },
          ],
      }
  - name: a field that the operator accepts and ignores is no unknown field
    kind: KnativeServing
    spec:
      {
        version: "1.23",
        strict: true,
        podDisruptionBudgets: [{ name: activator-pdb, maxUnavailable: 1, unhealthyPodEvictionPolicy: AlwaysAllow }],
      }
    expect: { never: "[unknown-field]" }
