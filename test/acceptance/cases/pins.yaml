# Digests, as far as they need no registry.
digest: &digest sha256:eaa75c23ec8c2c805a0f26e19dc1f5d6d1cd29b1a03d9668485299335aaf1dd8
cases:
  - name: pinned behind a mirror, in a container and in a flag
    spec: { registry: { mirrors: { "*": m.example }, pin: true, digests: { "docker.io/library/redis:7.2": *digest } } }
    input: [{ workload: web, containers: [{ name: web, image: "redis:7.2", args: ["--cache-image=redis:7.2"] }] }]
    expect:
      quiet: true
      values:
        Deployment/web pod.containers[web].image: m.example/docker.io/library/redis:7.2@sha256:eaa75c23ec8c2c805a0f26e19dc1f5d6d1cd29b1a03d9668485299335aaf1dd8
        Deployment/web pod.containers[web].args:
          [
            --cache-image=m.example/docker.io/library/redis:7.2@sha256:eaa75c23ec8c2c805a0f26e19dc1f5d6d1cd29b1a03d9668485299335aaf1dd8,
          ]
  - name: no entry
    spec: { registry: { pin: true } }
    input: [{ workload: web }]
    expect: { exit: 1, says: "image-not-pinned.*lock" }
  - name: an exception
    spec: { registry: { pin: true, unpinned: [example.com/*] } }
    input: [{ workload: web }]
    expect: { quiet: true }
  - name: a digest never goes into a tag or version field
    spec: { registry: { pin: true, digests: { "quay.io/acme/a:1.0": *digest, "quay.io/acme/b:1.0": *digest } } }
    input:
      - {
          apiVersion: example.com/v1,
          kind: Release,
          metadata: { name: a },
          spec: { image: { repository: quay.io/acme/a, tag: "1.0", digest: "" } },
        }
      - {
          apiVersion: example.com/v1,
          kind: Release,
          metadata: { name: b },
          spec: { image: { repository: quay.io/acme/b, tag: "1.0" } },
        }
    expect:
      {
        says: acme/b,
        values:
          {
            Release/a spec.image: { repository: quay.io/acme/a, tag: "1.0", digest: *digest },
            Release/b spec.image.tag: "1.0",
          },
      }
  - name: a check of the lock needs no registry
    spec: { registry: { pin: true, digests: { "example.com/web:2.0": *digest } } }
    command: lock --check
    input: [{ workload: web }]
    expect: { quiet: true }
