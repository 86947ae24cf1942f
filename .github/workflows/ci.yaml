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
        node: [20, 22, 24]
    steps:
      - uses: actions/checkout@v4
        with:
          path: project
      # Other projects' releases and bundles, which this repository does not hold; see docs/development.md.
      - uses: actions/checkout@v4
        with:
          repository: ${{ vars.SHARED_DATA_REPOSITORY }}
          path: shared
      - uses: actions/setup-node@v4
        with:
          node-version: ${{ matrix.node }}
      - uses: mamba-org/setup-micromamba@v2
        with:
          micromamba-binary-path: ${{ runner.temp }}/bin/micromamba
          init-shell: none
      - name: Install kpt
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          gh release download v1.0.0-beta.56 --repo kptdev/kpt --pattern kpt_linux_amd64 --output "$RUNNER_TEMP/bin/kpt"
          chmod +x "$RUNNER_TEMP/bin/kpt"
      - name: Run every check
        run: sudo env "PATH=$RUNNER_TEMP/bin:$PATH" CI=true project/.ci/run

  publish:
    if: startsWith(github.ref, 'refs/tags/v')
    needs: check
    runs-on: ubuntu-24.04
    permissions:
      contents: read
      packages: write
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 22
      - name: Check the tag against the package
        run: test "$GITHUB_REF_NAME" = "v$(node -p 'require("./package.json").version')"
      - name: Publish the images
        env:
          REGISTRY: ${{ vars.IMAGE_REGISTRY }}
          PASSWORD: ${{ secrets.IMAGE_REGISTRY_TOKEN || github.token }}
        run: |
          version=${GITHUB_REF_NAME#v}
          echo "$PASSWORD" | docker login "$REGISTRY" --username "$GITHUB_ACTOR" --password-stdin
          for target in function sidecar; do
            image="$REGISTRY/${GITHUB_REPOSITORY,,}:$version"
            [ "$target" = function ] || image="$image-$target"
            docker build --target "$target" --tag "$image" --build-arg "VERSION=$version" \
              --build-arg "REVISION=$GITHUB_SHA" --build-arg "SOURCE=$GITHUB_SERVER_URL/$GITHUB_REPOSITORY" .
            docker push "$image"
          done
      - name: Publish the package
        env:
          NPM_TOKEN: ${{ secrets.NPM_TOKEN }}
        run: |
          npm ci
          registry=$(npm config get registry)
          npm config set "${registry#https:}:_authToken" "$NPM_TOKEN"
          npm publish
