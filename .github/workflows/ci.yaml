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
      - uses: actions/setup-node@v4
        with:
          node-version: ${{ matrix.node }}
      - run: npm ci --engine-strict
      - run: npm run check

  real-tools:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
        with:
          # One test builds a released commit.
          fetch-depth: 0
      - uses: ./.github/actions/tools
      - run: npm ci --engine-strict
      - run: sudo env "PATH=$PATH" .ci/tools "$RUNNER_TEMP/tools"
      - run: sudo env "PATH=$RUNNER_TEMP/tools/main/bin:$PATH" CI=true npm run test:hosts

  # Other projects' releases and bundles are not in this repository, so a fork skips this; see docs/development.md.
  shared-data:
    if: vars.SHARED_DATA_REPOSITORY != ''
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
        with:
          # The compatibility check builds the released commit.
          fetch-depth: 0
      - uses: actions/checkout@v4
        with:
          repository: ${{ vars.SHARED_DATA_REPOSITORY }}
          path: shared
      - run: mv shared ../shared
      - uses: ./.github/actions/tools
      - run: sudo env "PATH=$PATH" CI=true .ci/run

  publish:
    if: startsWith(github.ref, 'refs/tags/v')
    needs: [check, real-tools, shared-data]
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
