name: Tools
description: Puts Node, micromamba and kpt on PATH, which .ci/tools needs.
runs:
  using: composite
  steps:
    - uses: actions/setup-node@v7
      with:
        node-version: 24
    - uses: mamba-org/setup-micromamba@v3
      with:
        micromamba-binary-path: ${{ runner.temp }}/bin/micromamba
        init-shell: none
    - shell: bash
      env:
        GH_TOKEN: ${{ github.token }}
      run: |
        gh release download v1.0.0-beta.56 --repo kptdev/kpt --pattern kpt_linux_amd64 --output "$RUNNER_TEMP/bin/kpt"
        chmod +x "$RUNNER_TEMP/bin/kpt"
        echo "$RUNNER_TEMP/bin" >> "$GITHUB_PATH"
