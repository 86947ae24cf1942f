// The API server's rules for Services, Ingresses and network policies.

import { asList, asMap, type JsonMap } from "../../core/json.ts";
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
  portNumberOrName,
  protocol,
  qualifiedName,
  range,
  textFormat,
} from "../formats.ts";
import { digitFirst, type Refusal, refusal, repeatsIn } from "../refusal.ts";
import type { Condition, RuleTable } from "./combinators.ts";
import {
  atMostOne,
  exactlyOne,
  forbid,
  has,
  is,
  isNot,
  isSet,
  need,
  noRepeats,
  refuse,
  restrict,
  unambiguous,
} from "./combinators.ts";
import { REPLACE_PORT } from "./container-rules.ts";
import { labels } from "./data-rules.ts";

export function networkRules(): RuleTable {
  const host = textFormat('a DNS name in lower case, which may start with "*."', (name) =>
    dnsSubdomain.accepts(name.replace(/^\*\./, "")),
  );
  const isInternal: Condition = {
    text: "the Service cannot be reached from outside",
    path: ["type"],
    holds: (spec) =>
      spec.type === "ExternalName" || (is("type", "ClusterIP", undefined).holds(spec) && !isSet(spec.externalIPs)),
  };
  return {
    V1ServiceSpec: {
      invariants: [
        labels("selector"),
        noRepeats("ports.*.name", "the Service has two ports named {}", REPLACE_PORT),
        portErrors,
      ],
      formats: {
        type: enumeration("ClusterIP", "NodePort", "LoadBalancer", "ExternalName"),
        sessionAffinity: enumeration("None", "ClientIP"),
        "externalTrafficPolicy|internalTrafficPolicy": enumeration("Cluster", "Local"),
        ipFamilyPolicy: enumeration("SingleStack", "PreferDualStack", "RequireDualStack"),
        "ipFamilies.*": enumeration("IPv4", "IPv6"),
        trafficDistribution: enumeration("PreferClose", "PreferSameZone", "PreferSameNode"),
        clusterIP: textFormat("an IP address, or None", (address) => address === "None" || isIpAddress(address)),
        "externalIPs.*": ipAddress,
        "loadBalancerSourceRanges.*": cidr,
        loadBalancerClass: qualifiedName,
      },
      constraints: [
        refuse(
          "ports",
          "{field} is required",
          "keep a port, or drop the Service with remove",
          (spec) => !isSet(spec.ports) && spec.type !== "ExternalName" && spec.clusterIP !== "None",
        ),
        ...["clusterIP", "externalIPs|loadBalancerSourceRanges.*"].map(unambiguous),
        need("externalName", is("type", "ExternalName")),
        restrict(
          "externalName",
          textFormat("a DNS name in lower case", (name) => dnsSubdomain.accepts(name.replace(/\.$/, ""))),
          is("type", "ExternalName"),
        ),
        forbid("clusterIP|clusterIPs|ipFamilies|ipFamilyPolicy", is("type", "ExternalName")),
        restrict(
          "clusterIP",
          textFormat("an IP address, or null", (address) => address !== "None"),
          is("type", "NodePort", "LoadBalancer"),
        ),
        forbid(
          "loadBalancerSourceRanges|loadBalancerClass|allocateLoadBalancerNodePorts",
          isNot("type", "LoadBalancer"),
        ),
        forbid("externalTrafficPolicy", isInternal),
        restrict("healthCheckNodePort", exactly(0), isNot("type", "LoadBalancer")),
        restrict("healthCheckNodePort", exactly(0), isNot("externalTrafficPolicy", "Local")),
        restrict("sessionAffinityConfig.clientIP.timeoutSeconds", range(1, 86_400), is("sessionAffinity", "ClientIP")),
      ],
    },
    V1ServicePort: {
      formats: {
        name: dnsLabel,
        protocol,
        targetPort: portNumberOrName(0),
        nodePort: range(0, 65_535),
        appProtocol: qualifiedName,
      },
    },
    V1IngressSpec: {
      formats: { ingressClassName: dnsSubdomain },
      constraints: [need("rules", is("defaultBackend", undefined))],
    },
    V1IngressRule: { formats: { host: textFormat(host.wanted, (name) => host.accepts(name) && !isIpAddress(name)) } },
    V1IngressTLS: { formats: { "hosts.*": host, secretName: dnsSubdomain } },
    V1HTTPIngressRuleValue: { constraints: [need("paths")] },
    V1HTTPIngressPath: {
      formats: {
        pathType: enumeration("Exact", "Prefix", "ImplementationSpecific"),
        path: textFormat('a path that starts with "/"', /^\//),
      },
      constraints: [
        need("path", is("pathType", "Exact", "Prefix")),
        restrict(
          "path",
          textFormat('a path with no "//", "/.", "/.." or "%2F"', (path) => !/\/\/|\/\.\.?(?:\/|$)|%2f/i.test(path)),
          is("pathType", "Exact", "Prefix"),
        ),
      ],
    },
    V1IngressBackend: { constraints: [exactlyOne("service", "resource")] },
    V1IngressServiceBackend: {
      formats: { name: dnsLabel },
      constraints: [need("port"), ({ name }) => digitFirst(["name"], name)],
    },
    V1ServiceBackendPort: {
      formats: { name: portName, number: range(1, 65_535) },
      constraints: [exactlyOne("name", "number")],
    },
    V1NetworkPolicySpec: { formats: { policyTypes: maxEntries(2), "policyTypes.*": enumeration("Ingress", "Egress") } },
    V1NetworkPolicyPort: {
      formats: { protocol, port: portNumberOrName(), endPort: range(1, 65_535) },
      constraints: [
        refuse(
          "endPort",
          "{field} needs a port number that is not above it",
          "correct port",
          ({ port, endPort }) => typeof endPort === "number" && !(Number(port) <= endPort),
        ),
      ],
    },
    V1NetworkPolicyPeer: {
      constraints: [
        atMostOne("ipBlock", "podSelector"),
        atMostOne("ipBlock", "namespaceSelector"),
        need("podSelector", {
          text: "there is no ipBlock or namespaceSelector",
          holds: (peer) => !has("ipBlock").holds(peer) && !has("namespaceSelector").holds(peer),
        }),
      ],
    },
    V1IPBlock: { formats: { cidr: cidr, "except.*": cidr }, constraints: ["cidr", "except.*"].map(unambiguous) },
  };
}

function portErrors(spec: JsonMap): Refusal[] {
  const [at, ports] = [["ports"], asList(spec.ports).map(asMap)];
  return [
    ...repeatsIn(ports.map(({ port, protocol = "TCP" }) => `${port}/${protocol}`)).map((port) =>
      refusal(at, "the Service has the port {} twice", "keep one", port),
    ),
    ...ports.flatMap(({ name, port, nodePort }) => {
      if (!range(1, 65_535).accepts(port ?? null))
        return refusal(at, "the Service has the port {}", "use 1 to 65535", port);
      if (!name && ports.length > 1)
        return refusal(at, "the Service's port {} has no name, and there are several", "name each", port);
      if (!nodePort || (spec.type ?? "ClusterIP") !== "ClusterIP") return [];
      const rule = "the port {} has a nodePort, but the Service's type is ClusterIP";
      return { ...refusal(at, rule, "set it to null, or change the type", port), related: [["type"]] };
    }),
  ];
}
