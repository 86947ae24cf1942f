// The API server's rules for Services, Ingresses and network policies.

import { asList } from "../../core/json.ts";
import {
  cidr,
  dnsLabel,
  dnsSubdomain,
  enumeration,
  exactly,
  ipAddress,
  isIpAddress,
  maxEntries,
  portName,
  portNumber,
  portNumberOrName,
  protocol,
  qualifiedName,
  range,
  strictAddress,
  textFormat,
} from "../formats.ts";
import { digitFirst } from "../violation.ts";
import {
  atMostOneOf,
  entries,
  exactlyOneOf,
  forbidden,
  type RuleTable,
  refuse,
  required,
  unique,
  versionDependent,
  when,
} from "./combinators.ts";
import { portRules } from "./container-rules.ts";
import { labels } from "./data-rules.ts";

export function networkRules(): RuleTable {
  const host = textFormat('a DNS name in lower case, which may start with "*."', (name) =>
    dnsSubdomain.accepts(name.replace(/^\*\./, "")),
  );
  const dnsName = textFormat("a DNS name in lower case", (name) => dnsSubdomain.accepts(name.replace(/\.$/, "")));
  const cleanPath = textFormat('a path with no "//", "/.", "/.." or "%2F"', /^(?!.*(?:\/\/|\/\.\.?(?:\/|$)|%2f))/is);
  const unambiguous = versionDependent(strictAddress);
  const needsName = refuse("{field} has no name, and there are several", "name each", ({ name }) => !name);
  const allNamed = entries("port", { self: needsName });
  return {
    V1ServiceSpec: {
      selector: labels,
      ports: [
        portRules("port"),
        unique(["port", "protocol"]),
        (spec, ports) => (asList(ports.value).length > 1 ? allNamed(spec, ports) : []),
        when(
          "type is ClusterIP or unset",
          entries("port", { nodePort: { ...exactly(0), wanted: "null, or another type" } }),
        ),
        when("type is not ExternalName and clusterIP is not None", required),
      ],
      type: enumeration("ClusterIP", "NodePort", "LoadBalancer", "ExternalName"),
      sessionAffinity: enumeration("None", "ClientIP"),
      "externalTrafficPolicy|internalTrafficPolicy": enumeration("Cluster", "Local"),
      ipFamilyPolicy: enumeration("SingleStack", "PreferDualStack", "RequireDualStack"),
      "ipFamilies.*": enumeration("IPv4", "IPv6"),
      trafficDistribution: enumeration("PreferClose", "PreferSameZone", "PreferSameNode"),
      clusterIP: [
        textFormat("an IP address, or None", (address) => address === "None" || isIpAddress(address)),
        unambiguous,
        when(
          "type is NodePort or LoadBalancer",
          textFormat("an IP address, or null", (address) => address !== "None"),
        ),
      ],
      "externalIPs.*": [ipAddress, unambiguous],
      "loadBalancerSourceRanges.*": [cidr, unambiguous],
      loadBalancerClass: qualifiedName,
      externalName: when("type is ExternalName", required, dnsName),
      "clusterIP|clusterIPs|ipFamilies|ipFamilyPolicy|externalTrafficPolicy": when("type is ExternalName", forbidden),
      "loadBalancerSourceRanges|loadBalancerClass|allocateLoadBalancerNodePorts": when(
        "type is not LoadBalancer",
        forbidden,
      ),
      externalTrafficPolicy: when("externalIPs is unset and type is ClusterIP or unset", forbidden),
      healthCheckNodePort: [
        when("type is not LoadBalancer", exactly(0)),
        when("externalTrafficPolicy is not Local", exactly(0)),
      ],
      "sessionAffinityConfig.clientIP.timeoutSeconds": when("sessionAffinity is ClientIP", range(1, 86_400)),
    },
    V1ServicePort: {
      name: dnsLabel,
      protocol,
      targetPort: portNumberOrName(0),
      nodePort: range(0, 65_535),
      appProtocol: qualifiedName,
    },
    V1IngressSpec: { ingressClassName: dnsSubdomain, rules: when("defaultBackend is unset", required) },
    V1IngressRule: { host: textFormat(host.wanted, (name) => host.accepts(name) && !isIpAddress(name)) },
    V1IngressTLS: { "hosts.*": host, secretName: dnsSubdomain },
    V1HTTPIngressRuleValue: { paths: required },
    V1HTTPIngressPath: {
      pathType: enumeration("Exact", "Prefix", "ImplementationSpecific"),
      path: [
        textFormat('a path that starts with "/"', /^\//),
        when("pathType is Exact or Prefix", required, cleanPath),
      ],
    },
    V1IngressBackend: { self: exactlyOneOf("service", "resource") },
    V1IngressServiceBackend: { name: [dnsLabel, ({ name }) => digitFirst(["name"], name)], port: required },
    V1ServiceBackendPort: { name: portName, number: portNumber, self: exactlyOneOf("name", "number") },
    V1NetworkPolicySpec: { policyTypes: maxEntries(2), "policyTypes.*": enumeration("Ingress", "Egress") },
    V1NetworkPolicyPort: {
      protocol,
      port: portNumberOrName(),
      endPort: [
        portNumber,
        refuse(
          "{field} needs a port number that is not above it",
          "correct port",
          ({ port, endPort }) => typeof endPort === "number" && !(Number(port) <= endPort),
        ),
      ],
    },
    V1NetworkPolicyPeer: {
      self: [atMostOneOf("ipBlock", "podSelector"), atMostOneOf("ipBlock", "namespaceSelector")],
      podSelector: when("ipBlock is unset and namespaceSelector is unset", required),
    },
    V1IPBlock: { cidr: [cidr, unambiguous], "except.*": [cidr, unambiguous] },
  };
}
