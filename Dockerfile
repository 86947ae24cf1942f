# Targets: function (the default), with-releases and sidecar. See docs/containers.md.
ARG BASE=node:24-slim
# Any image with kustomize and helm in /usr/local/bin, and CA certificates. Only the sidecar target reads it.
ARG TOOLS=quay.io/argoproj/argocd:v3.5.6

FROM ${BASE} AS build
WORKDIR /src
COPY package.json package-lock.json .npmrc tsconfig.json ./
RUN npm ci --ignore-scripts --no-audit --no-fund
COPY fn fn
RUN npm run build && rm -r dist/lib

FROM ${BASE} AS runtime
ARG VERSION=0.3.0
ARG REVISION=unknown
ARG SOURCE=""
LABEL org.opencontainers.image.title="apply-overrides" \
      org.opencontainers.image.description="A KRM function that overrides images, config and workloads in Kubernetes manifests" \
      org.opencontainers.image.licenses="Apache-2.0" \
      org.opencontainers.image.version="${VERSION}" \
      org.opencontainers.image.revision="${REVISION}" \
      org.opencontainers.image.source="${SOURCE}"
RUN rm -rf /usr/local/lib/node_modules /usr/local/include/node /opt/yarn* \
      /usr/local/bin/npm /usr/local/bin/npx /usr/local/bin/corepack /usr/local/bin/yarn* \
    && ln -s /opt/apply-overrides/apply-overrides.cjs /usr/local/bin/apply-overrides
COPY --from=build /src/dist /opt/apply-overrides
COPY LICENSE /opt/apply-overrides/
ENV APPLY_OVERRIDES_RELEASES=/releases
# nobody, by number, so that runAsNonRoot can check it.
USER 65534:65534
ENTRYPOINT ["node", "/opt/apply-overrides/apply-overrides.cjs"]
CMD []

# kpt gives a function no mounts and no network, so the releases must be in the image.
FROM runtime AS with-releases
ARG RELEASES=releases
COPY --chown=65534:65534 ${RELEASES} /releases

FROM ${TOOLS} AS tools

FROM runtime AS sidecar
COPY --from=tools /usr/local/bin/kustomize /usr/local/bin/helm /usr/local/bin/
# Node brings its own CA certificates, and kustomize and Helm do not.
COPY --from=tools /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY examples/argocd/plugin.yaml /home/argocd/cmp-server/config/plugin.yaml
ENV HOME=/tmp
USER 999:999

FROM runtime AS function
