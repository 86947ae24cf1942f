# Only upstream and the Component belong here. A namespace, a prefix or further patches go into a kustomization above it.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [upstream.yaml]
components: [site]
