name: checkout
description: Stands in for actions/checkout. It fetches the event's commit from the repository at $REMOTE.
inputs:
  fetch-depth: {description: 0 for every branch in full, default: "1"}
  submodules: {description: Whether to check them out, default: "false"}
  persist-credentials: {description: Unused}
runs:
  using: composite
  steps:
    - name: Fetch
      shell: bash
      env:
        DEPTH: ${{ inputs.fetch-depth }}
        SUBMODULES: ${{ inputs.submodules }}
      run: |
        git init --quiet
        git remote add origin "file://$REMOTE"
        if ((DEPTH)); then git fetch --quiet --depth "$DEPTH" origin "$GITHUB_SHA"; else git fetch --quiet origin; fi
        git checkout --quiet -B main "$GITHUB_SHA"
        if $SUBMODULES; then git -c protocol.file.allow=always submodule --quiet update --init; fi
