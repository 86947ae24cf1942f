resources:
  - vendor/upstream.yaml
transformers:
  - overrides.yaml
  - ../company
