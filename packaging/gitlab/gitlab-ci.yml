# Set these in the project's CI/CD variables, as protected:
#   TALLYBOX_IMAGE     an image built from packaging/Containerfile
#   TALLYBOX_KEY       type File: a private key from `tallybox keygen`
#   TALLYBOX_KEY_PUB   type File: its public key
#   ANTHROPIC_API_KEY  masked
#
# A runner's container forbids namespaces, so the contract's kind is `external`: Landlock and
# seccomp apply the grants, and limiting direct egress is up to the runner.
agent:
  image: $TALLYBOX_IMAGE
  variables:
    TALLYBOX_CONTRACT: contract.json
  script:
    # The checkout is the child's to write, so a receipt left there earlier counts for nothing.
    - rm -rf receipt.json
    - tallybox run --external-owner gitlab-runner --key "$TALLYBOX_KEY" --receipt receipt.json
      "$TALLYBOX_CONTRACT"
    - tallybox verify --key "$TALLYBOX_KEY_PUB" --allow-kind external receipt.json
  after_script:
    - tallybox show --key "$TALLYBOX_KEY_PUB" receipt.json
  artifacts:
    when: always
    paths:
      - receipt.json
