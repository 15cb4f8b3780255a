name: tallybox
description: Run a contract in a tallybox sandbox, and keep its signed receipt and patch

inputs:
  contract:
    description: Path of the contract file
    required: true
  signing-key:
    description: The text of a private key from `tallybox keygen`. Pass a secret.
    required: true
  ceiling:
    description: Path of a ceiling file that the contract may not exceed
    default: ""
  artifact-name:
    description: Name of the artifact that keeps the receipt and the run's folder
    default: tallybox-receipt

outputs:
  receipt:
    description: Path of the receipt
    value: ${{ steps.run.outputs.folder }}/receipt.json
  outcome:
    description: The verified receipt's outcome
    value: ${{ steps.verify.outputs.outcome }}
  reason:
    description: Its reason, empty after a success
    value: ${{ steps.verify.outputs.reason }}

# Inputs reach the scripts only as variables, never as script text.
runs:
  using: composite
  steps:
    - name: Install tallybox
      shell: bash
      run: '"$GITHUB_ACTION_PATH/install"'

    - name: Run the contract
      id: run
      shell: bash
      env:
        CONTRACT: ${{ inputs.contract }}
        CEILING: ${{ inputs.ceiling }}
        SIGNING_KEY: ${{ inputs.signing-key }}
      run: |
        folder=$(mktemp -d "$RUNNER_TEMP/tallybox-run.XXXXXX")
        token=$(openssl rand -hex 16)
        printf 'folder=%s\ntoken=%s\n' "$folder" "$token" >>"$GITHUB_OUTPUT"
        # The child's output must not be read as workflow commands.
        echo "::stop-commands::$token"
        # The key goes through a pipe: it is on no disk, and pass_env cannot name it.
        export -n SIGNING_KEY
        XDG_STATE_HOME=$folder exec tallybox run --receipt "$folder/receipt.json" \
          --key <(printf '%s\n' "$SIGNING_KEY") ${CEILING:+"--ceiling=$CEILING"} \
          "$(realpath --no-symlinks --canonicalize-missing -- "$CONTRACT")"

    - name: Verify the receipt
      id: verify
      if: always() && steps.run.outputs.folder != ''
      shell: bash
      env:
        FOLDER: ${{ steps.run.outputs.folder }}
        TOKEN: ${{ steps.run.outputs.token }}
        SIGNING_KEY: ${{ inputs.signing-key }}
      run: |
        trap 'echo "::$TOKEN::"' EXIT
        echo "::stop-commands::$TOKEN"
        printf '%s\n' "$SIGNING_KEY" | openssl pkey -pubout -out "$FOLDER/key.pub"
        tallybox show --key "$FOLDER/key.pub" "$FOLDER/receipt.json"
        tallybox verify --key "$FOLDER/key.pub" "$FOLDER/receipt.json" |
          jq -r '"outcome=\(.outcome)", "reason=\(.reason // "")"' >>"$GITHUB_OUTPUT"

    # The upload follows symlinks and refuses some names. The run chose both inside its directories,
    # so each of those becomes an archive.
    - name: Pack the run's directory
      if: always() && steps.run.outputs.folder != ''
      shell: bash
      env:
        FOLDER: ${{ steps.run.outputs.folder }}
        TOKEN: ${{ steps.run.outputs.token }}
      run: |
        trap 'echo "::$TOKEN::"' EXIT
        echo "::stop-commands::$TOKEN"
        cd "$FOLDER"
        mkdir artifact
        for path in receipt.json tallybox/runs/*/*; do
          if [[ -d $path ]]; then
            mkdir -p "artifact/${path%/*}"
            tar --create --ignore-failed-read --file "artifact/$path.tar" --directory "${path%/*}" "${path##*/}"
          elif [[ -f $path ]]; then
            cp --parents "$path" artifact
          fi
        done

    - name: Keep the receipt
      if: always() && steps.run.outputs.folder != ''
      uses: actions/upload-artifact@v4
      with:
        name: ${{ inputs.artifact-name }}
        path: ${{ steps.run.outputs.folder }}/artifact
