name: download-artifact
description: Stands in for actions/download-artifact. It copies from $ARTIFACTS/NAME.
inputs:
  name: {description: The artifact's name}
  path: {description: The directory to make}
runs:
  using: composite
  steps:
    - name: Fetch
      shell: bash
      env:
        NAME: ${{ inputs.name }}
        DESTINATION: ${{ inputs.path }}
      run: cp -R "$ARTIFACTS/$NAME" "$DESTINATION"
