# Set these in the project's CI/CD variables, as protected:
#   TALLYBOX_IMAGE     an image built from packaging/Containerfile
#   TALLYBOX_KEY_PUB   type File: the public half of a key from `tallybox keygen`
# With the environment scope `agent`:
#   TALLYBOX_KEY       type File: its private half
#   ANTHROPIC_API_KEY  masked
# With the environment scope `apply`, so that the agent's job never has it:
#   PUSH_URL           masked: the repository's URL, with a token that may write to it
#
# A runner's container forbids namespaces, so the contract's kind is `external`: Landlock and
# seccomp apply the grants, and limiting direct egress is up to the runner.
variables:
  TALLYBOX_CONTRACT: contract.json

agent:
  image: $TALLYBOX_IMAGE
  environment: {name: agent, action: prepare}
  # The runner clones as root, and git refuses a repository that another user owns.
  before_script: &trust-checkout
    - git config --global --add safe.directory "$CI_PROJECT_DIR"
  script:
    # The remote's URL holds the job's token, and the run can read git's settings.
    - git remote set-url origin "$CI_PROJECT_URL"
    - rm -rf receipt.json changes.patch
    - tallybox run --external-owner gitlab-runner --key "$TALLYBOX_KEY" --receipt receipt.json
      "$TALLYBOX_CONTRACT"
  after_script:
    - tallybox show --key "$TALLYBOX_KEY_PUB" receipt.json
    - tallybox diff --key "$TALLYBOX_KEY_PUB" receipt.json >changes.patch
  artifacts:
    when: always
    paths:
      - receipt.json
      - changes.patch

apply:
  image: $TALLYBOX_IMAGE
  environment: {name: apply, action: prepare}
  needs: [agent]
  before_script: *trust-checkout
  script:
    - run=$(mktemp -d)
    - mv receipt.json changes.patch "$run"
    # Only a file's owner can change its mode, so the job's user checks the files out anew.
    - git read-tree --empty
    - git reset --hard --quiet
    - tallybox verify --key "$TALLYBOX_KEY_PUB" --allow-kind external
      --contract "$TALLYBOX_CONTRACT" "$run/receipt.json" >"$run/verified.json"
    - tallybox apply --key "$TALLYBOX_KEY_PUB" --patch "$run/changes.patch" "$run/receipt.json"
    # The index gets every file of the patch, ignored or not, and no other.
    - jq -j '.stage.files[] | select(.after | not).path + "\u0000"' "$run/verified.json" |
      xargs -0r git --literal-pathspecs rm --cached --quiet --
    - jq -j '.stage.files[] | select(.after).path + "\u0000"' "$run/verified.json" |
      git update-index --add -z --stdin
    # What is left over, such as a submodule that moved, was checked and would not be pushed.
    - git diff --exit-code --stat
    - git -c user.name=tallybox -c user.email=tallybox@example.invalid commit --quiet
      --message "Apply the agent's patch"
    - git push "$PUSH_URL" "HEAD:refs/heads/agent/$CI_PIPELINE_ID"
