name: upload-artifact
description: >-
  Stands in for actions/upload-artifact, and copies to $ARTIFACTS/NAME. Like the real one, it follows
  symlinks and refuses names that Windows cannot hold.
inputs:
  name: {description: The artifact's name}
  path: {description: One directory}
runs:
  using: composite
  steps:
    - name: Upload
      shell: bash
      env:
        NAME: ${{ inputs.name }}
        SOURCE: ${{ inputs.path }}
      run: |
        test -z "$(find -L "$SOURCE" -name '*[":<>|*?]*')"
        mkdir -p "$ARTIFACTS"
        cp -RLT --no-preserve=mode "$SOURCE" "$ARTIFACTS/$NAME"
