# The sidecar image holds this file at /home/argocd/cmp-server/config/plugin.yaml.
apiVersion: argoproj.io/v1alpha1
kind: ConfigManagementPlugin
metadata:
  name: apply-overrides
spec:
  # Discovery must match even for an application that names the plugin, so it follows the config parameter.
  discover:
    find:
      command: [sh, -c, 'if [ -f "${PARAM_CONFIG:-overrides.yaml}" ]; then echo found; fi']
  generate:
    command: [apply-overrides, argocd]
  parameters:
    static:
      - name: config
        title: Config file
        tooltip: The config, relative to the application's folder.
        string: overrides.yaml
      - name: set
        title: Settings
        tooltip: Fields of the spec by their dotted path, such as workloads.web.replicas. They win over the config.
        collectionType: map
