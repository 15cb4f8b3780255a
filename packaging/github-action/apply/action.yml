name: tallybox apply
description: Verify a staged run's receipt, and land its patch in the checkout and its index. It runs none of it.

inputs:
  contract:
    description: Path of the contract that the receipt must be for
    required: true
  public-key:
    description: The text of the signing key's public half
    required: true
  artifact-name:
    description: Name of the artifact that the run's job kept
    default: tallybox-receipt

outputs:
  receipt:
    description: Path of the receipt
    value: ${{ steps.place.outputs.folder }}/receipt.json

# Inputs reach the scripts only as variables, never as script text.
runs:
  using: composite
  steps:
    - name: Install tallybox
      id: place
      shell: bash
      run: |
        "$GITHUB_ACTION_PATH/../install"
        echo "folder=$(mktemp -d "$RUNNER_TEMP/tallybox-apply.XXXXXX")" >>"$GITHUB_OUTPUT"

    - name: Fetch the receipt and the patch
      uses: actions/download-artifact@v4
      with:
        name: ${{ inputs.artifact-name }}
        path: ${{ steps.place.outputs.folder }}/artifact

    - name: Verify and apply
      shell: bash
      env:
        FOLDER: ${{ steps.place.outputs.folder }}
        CONTRACT: ${{ inputs.contract }}
        PUBLIC_KEY: ${{ inputs.public-key }}
      run: |
        # The names of the run's files must not be read as workflow commands.
        token=$(openssl rand -hex 16)
        trap 'echo "::$token::"' EXIT
        echo "::stop-commands::$token"
        printf '%s\n' "$PUBLIC_KEY" >"$FOLDER/key.pub"
        cp "$FOLDER/artifact/receipt.json" "$FOLDER"
        tallybox verify --key "$FOLDER/key.pub" "--contract=$CONTRACT" "$FOLDER/receipt.json" \
          >"$FOLDER/verified.json"
        tallybox apply --key "$FOLDER/key.pub" \
          --patch "$FOLDER"/artifact/tallybox/runs/*/changes.patch "$FOLDER/receipt.json"
        # The index gets every file of the patch, ignored or not, and no other.
        jq -j '.stage.files[] | select(.after | not).path + "\u0000"' "$FOLDER/verified.json" |
          xargs -0r git --literal-pathspecs rm --cached --quiet --
        jq -j '.stage.files[] | select(.after).path + "\u0000"' "$FOLDER/verified.json" |
          git update-index --add -z --stdin
        # What is left over, such as a submodule that moved, was checked and would not be pushed.
        git diff --exit-code --stat
