# Set these in the project's CI/CD variables. Do not protect them, since the gate needs them:
#   TALLYBOX_IMAGE     an image built from packaging/Containerfile
#   TALLYBOX_KEY_PUB   type File: the public half of a key from `tallybox keygen`
# As protected, with the environment scope `agent`:
#   TALLYBOX_KEY       type File: its private half
#   ANTHROPIC_API_KEY  masked
# As protected, with the environment scope `apply`, so that the agent's job never has it:
#   PUSH_URL           masked: the repository's URL, with a token that may write to it
#
# A runner's container forbids namespaces, so the contract's kind is `external`: Landlock and
# seccomp apply the grants, and limiting direct egress is up to the runner.
variables:
  TALLYBOX_CONTRACT: contract.json

agent:
  image: $TALLYBOX_IMAGE
  environment: {name: agent, action: prepare}
  rules: &on-default-branch
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
  # The runner clones as root, and git refuses a repository that another user owns.
  before_script: &trust-checkout
    - git config --global --add safe.directory "$CI_PROJECT_DIR"
  script:
    # The remote's URL holds the job's token, and the run can read git's settings.
    - git remote set-url origin "$CI_PROJECT_URL"
    # A proof is exact only for a clean checkout, so the receipt stays outside until the run is over.
    - rm -rf ~/tallybox-job
    - XDG_STATE_HOME=~/tallybox-job tallybox run --external-owner gitlab-runner --key "$TALLYBOX_KEY"
      "$TALLYBOX_CONTRACT"
  after_script:
    - rm -rf receipt.json changes.patch git.bundle
    - run=$(printf '%s\n' ~/tallybox-job/tallybox/runs/* | tail -n 1)
    - find "$run" -maxdepth 1 \( -name receipt.json -o -name changes.patch -o -name git.bundle \)
      -exec cp -t . {} +
    - tallybox show --key "$TALLYBOX_KEY_PUB" receipt.json
  artifacts:
    when: always
    paths:
      - receipt.json
      - changes.patch
      - git.bundle

apply:
  image: $TALLYBOX_IMAGE
  environment: {name: apply, action: prepare}
  rules: *on-default-branch
  needs: [agent]
  before_script: *trust-checkout
  script:
    - tallybox verify --key "$TALLYBOX_KEY_PUB" --allow-kind external
      --contract "$TALLYBOX_CONTRACT" receipt.json >/dev/null
    - export GIT_{AUTHOR,COMMITTER}_NAME=tallybox GIT_{AUTHOR,COMMITTER}_EMAIL=tallybox@example.invalid
    - tallybox apply --key "$TALLYBOX_KEY_PUB" --branch "agent/$CI_PIPELINE_ID" receipt.json
    - git push "$PUSH_URL" "refs/heads/agent/$CI_PIPELINE_ID"

# Fails a merge request unless each of its commits has a proof. Turn on "Pipelines must succeed".
#
# A merge request can rewrite its own .gitlab-ci.yml, so keep this file in another project, and name
# it as the "CI/CD configuration file". Let only maintainers set a pipeline's variables, which could
# replace the key. A fork's pipeline runs in the fork, so run it again in this project.
gate:
  image: $TALLYBOX_IMAGE
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  # The full history, and none of the merge request's files.
  variables: {GIT_STRATEGY: clone, GIT_DEPTH: "0", GIT_CHECKOUT: "false"}
  before_script: *trust-checkout
  script:
    # In a merged results pipeline, CI_COMMIT_SHA is a merge that GitLab made.
    - range=$CI_MERGE_REQUEST_DIFF_BASE_SHA..${CI_MERGE_REQUEST_SOURCE_BRANCH_SHA:-$CI_COMMIT_SHA}
    - for commit in $(git rev-list --no-merges --max-count 20 "$range"); do
      tallybox show --markdown --key "$TALLYBOX_KEY_PUB" "$commit" || true; echo; done | tee proofs.md
    - tallybox verify --commits "$range" --key "$TALLYBOX_KEY_PUB" --allow-kind external
      --require-check 'make test'
  artifacts:
    when: always
    expose_as: proofs
    paths: [proofs.md]
