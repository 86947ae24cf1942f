# The function's entry for kpt's catalog. Each release carries this file, with its addresses filled in.
image: RELEASE_IMAGE
description: Override images, config and workloads in other people's Kubernetes manifests.
tags:
  - mutator
sourceURL: RELEASE_SOURCE
examplePackageURLs:
  - RELEASE_SOURCE/examples/kpt
emails: [CONTACT_EMAIL]
license: Apache-2.0
