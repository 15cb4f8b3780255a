name: tallybox apply
description: Verify a staged run's receipt, and commit its patch with its proof. It runs none of it.

inputs:
  contract:
    description: Path of the contract that the receipt must be for
    required: true
  public-key:
    description: The text of the signing key's public half
    required: true
  branch:
    description: >-
      The local branch that gets the commit. Without one, the patch lands in the checkout and its
      index, and has no proof.
    default: ""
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
        BRANCH: ${{ inputs.branch }}
      run: |
        # The names of the run's files must not be read as workflow commands.
        token=$(openssl rand -hex 16)
        trap 'echo "::$token::"' EXIT
        echo "::stop-commands::$token"
        printf '%s\n' "$PUBLIC_KEY" >"$FOLDER/key.pub"
        # The bundle has the agent's commits, which give the message.
        find "$FOLDER/artifact" \( -name changes.patch -o -name git.bundle \) -exec cp -t "$FOLDER" {} +
        cp "$FOLDER/artifact/receipt.json" "$FOLDER"
        tallybox verify --key "$FOLDER/key.pub" "--contract=$CONTRACT" "$FOLDER/receipt.json" \
          >"$FOLDER/verified.json"
        if ! git config user.email >/dev/null; then
          export GIT_{AUTHOR,COMMITTER}_NAME="${GIT_AUTHOR_NAME:-tallybox}"
          export GIT_{AUTHOR,COMMITTER}_EMAIL="${GIT_AUTHOR_EMAIL:-tallybox@example.invalid}"
        fi
        if [[ -n $BRANCH ]]; then
          tallybox apply --key "$FOLDER/key.pub" "--branch=$BRANCH" "$FOLDER/receipt.json"
        else
          # The run has succeeded, so --force only does without a proof, which nobody would see.
          tallybox apply --key "$FOLDER/key.pub" "--branch=tallybox-$token" --force "$FOLDER/receipt.json"
          git cherry-pick --no-commit "refs/heads/tallybox-$token"
          git branch --quiet --delete --force "tallybox-$token"
        fi
