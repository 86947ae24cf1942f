name: CI

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-24.04
    strategy:
      matrix:
        node: [20, 22, 24, 26]
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-node@v7
        with:
          node-version: ${{ matrix.node }}
      - run: npm ci --engine-strict
      - run: npm run check

  real-tools:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v7
        with:
          # The checks of compatibility build the released commits.
          fetch-depth: 0
      - uses: ./.github/actions/tools
      - run: npm ci --engine-strict
      - run: sudo env "PATH=$PATH" .ci/tools "$RUNNER_TEMP/tools"
      - run: sudo env "PATH=$RUNNER_TEMP/tools/main/bin:$PATH" CI=true npm run test:hosts
      - run: sudo env "PATH=$RUNNER_TEMP/tools/main/bin:$PATH" CI=true npm run test:acceptance

  # Other projects' releases and bundles are not in this repository, so a fork skips this; see docs/development.md.
  shared-data:
    if: vars.SHARED_DATA_REPOSITORY != ''
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v7
        with:
          # The checks of compatibility build the released commits.
          fetch-depth: 0
      - uses: actions/checkout@v7
        with:
          repository: ${{ vars.SHARED_DATA_REPOSITORY }}
          path: test-data
      - run: mv test-data "$RUNNER_TEMP/test-data"
      - uses: ./.github/actions/tools
      - run: sudo env "PATH=$PATH" CI=true "APPLY_OVERRIDES_TEST_DATA=$RUNNER_TEMP/test-data" .ci/run

  release-settings:
    if: startsWith(github.ref, 'refs/tags/v')
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v7
      - name: Check the tag against the package
        run: |
          wanted=v$(jq -r .version package.json)
          [ "$GITHUB_REF_NAME" = "$wanted" ] || { echo "::error::package.json is at $wanted"; exit 1; }
      - if: vars.IMAGE_REGISTRY == ''
        run: |
          echo "::error::Set the variable IMAGE_REGISTRY; see docs/development.md"
          exit 1
      - if: vars.SHARED_DATA_REPOSITORY == ''
        run: echo "::warning::SHARED_DATA_REPOSITORY is not set, so this release goes without the checks on other projects' manifests"

  # On every push, so that a tag is not the first to find a broken build.
  executables:
    strategy:
      fail-fast: false
      matrix:
        # Node supports no single executable on Intel Macs.
        runner: [ubuntu-24.04, ubuntu-24.04-arm, macos-15]
    runs-on: ${{ matrix.runner }}
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-node@v7
        with:
          node-version: 24
      - uses: azure/setup-helm@v5
        with:
          version: v4.2.0
      - run: npm ci --engine-strict
      - run: .ci/package "$RUNNER_TEMP/files"
      - if: startsWith(github.ref, 'refs/tags/v')
        uses: actions/upload-artifact@v7
        with:
          name: files-${{ matrix.runner }}
          path: ${{ runner.temp }}/files

  publish:
    needs: [release-settings, check, real-tools, shared-data, executables]
    # It waits for the executables, and goes on without one that failed. By default, that or a skipped job would skip it.
    if: >-
      !cancelled() && needs.release-settings.result == 'success' && needs.check.result == 'success' &&
      needs.real-tools.result == 'success' && contains(fromJSON('["success", "skipped"]'), needs.shared-data.result)
    runs-on: ubuntu-24.04
    permissions:
      contents: write
      packages: write
      # npm trusts this workflow by its identity.
      id-token: write
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-node@v7
        with:
          # Trusted publishing needs npm 11.5.1 or later, which comes with this.
          node-version: 24
      - uses: actions/download-artifact@v8
        with:
          pattern: files-*
          merge-multiple: true
          path: ${{ runner.temp }}/files
      - uses: docker/setup-qemu-action@v4
      - uses: docker/setup-buildx-action@v4
      - uses: docker/login-action@v4
        with:
          registry: ${{ vars.IMAGE_REGISTRY }}
          username: ${{ vars.IMAGE_REGISTRY_USER || github.actor }}
          password: ${{ secrets.IMAGE_REGISTRY_TOKEN || github.token }}
      - run: npm ci --engine-strict
      - run: .ci/publish "$RUNNER_TEMP/files"
        env:
          GH_TOKEN: ${{ github.token }}
          IMAGE_REGISTRY: ${{ vars.IMAGE_REGISTRY }}
          CONTACT_EMAIL: ${{ vars.CONTACT_EMAIL }}
