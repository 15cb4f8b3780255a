name: tallybox gate
description: >-
  Require that each commit of a pull request is what a successful run checked. It needs a checkout
  with full history, and neither checks out nor runs the pull request's files.

inputs:
  public-key:
    description: The text of one or more public keys
    required: true
  require-check:
    description: The check that each run must have passed, such as `make test`
    default: ""
  allow-rebased:
    description: "`true` to accept the same lines on another base, where the check has not run"
    default: "false"
  allow-kind:
    description: A kind of boundary to accept besides `managed`
    default: ""

# Inputs reach the scripts only as variables, never as script text.
runs:
  using: composite
  steps:
    - name: Install tallybox
      shell: bash
      run: '"$GITHUB_ACTION_PATH/../install"'

    - name: Verify the commits
      shell: bash
      env:
        # The base branch as it is now, so that what the pull request merged from it is not judged.
        BASE: refs/remotes/origin/${{ github.event.pull_request.base.ref }}
        HEAD: ${{ github.event.pull_request.head.sha }}
        PUBLIC_KEY: ${{ inputs.public-key }}
        CHECK: ${{ inputs.require-check }}
        REBASED: ${{ inputs.allow-rebased }}
        KIND: ${{ inputs.allow-kind }}
      run: |
        : "${HEAD:?this event has no pull request; use the action on pull_request_target}"
        # A commit's text must not be read as workflow commands.
        token=$(openssl rand -hex 16)
        trap 'echo "::$token::"' EXIT
        echo "::stop-commands::$token"
        folder=$(mktemp -d "$RUNNER_TEMP/tallybox-gate.XXXXXX")
        printf '%s\n' "$PUBLIC_KEY" >"$folder/key.pub"
        # A fork's commits are on no branch of this repository.
        git fetch --quiet --no-tags --no-recurse-submodules origin "$HEAD"

        flags=(${CHECK:+"--require-check=$CHECK"} ${KIND:+"--allow-kind=$KIND"})
        if [[ $REBASED == true ]]; then flags+=(--allow-rebased); fi
        status=0
        tallybox verify --commits "$BASE..$HEAD" --key "$folder/key.pub" "${flags[@]}" |
          tee "$folder/verdicts" || status=$?

        # The job's page holds 1 MiB, so only the latest commits are explained.
        {
          sed 's/^/    /; 1000q' "$folder/verdicts"
          for commit in $(git rev-list --no-merges --max-count 20 "$BASE..$HEAD"); do
            echo
            tallybox show --markdown --key "$folder/key.pub" "$commit" || true
          done
        } >>"$GITHUB_STEP_SUMMARY"
        exit "$status"
