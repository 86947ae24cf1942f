# The sidecar image holds this file at /home/argocd/cmp-server/config/plugin.yaml.
apiVersion: argoproj.io/v1alpha1
kind: ConfigManagementPlugin
metadata:
  name: apply-overrides
spec:
  # Discovery must match even for an application that names the plugin, so it follows the config parameter.
  discover:
    find:
      command: [sh, -c, 'if [ -n "$PARAM_CONFIG$PARAM_CONFIG_0" ] || [ -f overrides.yaml ]; then echo found; fi']
  generate:
    command: [apply-overrides, argocd]
  parameters:
    static:
      - name: config
        title: Config files
        tooltip: The configs in the order in which they apply, relative to the application's folder.
        collectionType: array
        array: [overrides.yaml]
      - name: set
        title: Settings
        tooltip: Fields of the spec by their dotted path, such as workloads.web.replicas. They win over the config.
        collectionType: map
      - name: recurse
        title: Read subfolders
        tooltip: For a plain folder. It must be set if a subfolder holds manifests.
        itemType: boolean
      - name: releaseName
        title: Helm release name
        tooltip: The application's name, unless this is set.
      - name: valueFiles
        title: Helm value files
        tooltip: Relative to the chart, or with a leading slash to the repository. A later file wins.
        collectionType: array
      - name: values
        title: Helm values
        tooltip: YAML text. It wins over the value files.
      - name: skipCrds
        title: Skip the chart's CRDs
        itemType: boolean
      - name: skipTests
        title: Skip the chart's tests
        itemType: boolean
