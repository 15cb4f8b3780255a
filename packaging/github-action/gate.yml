# Fails a pull request unless each of its commits has a proof. Make the job a required check.
#
# On pull_request_target this file and the checkout, and so tallybox, come from your own branch.
# On pull_request, the pull request could replace them. Add no step that runs its files.
# It can still add a workflow whose job has this name, so have code owners review .github.
name: gate
on:
  pull_request_target:
    # A new base branch is an edit.
    types: [opened, synchronize, reopened, edited]
permissions:
  contents: read

jobs:
  proof:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
          submodules: true
      - uses: ./.github/tallybox/packaging/github-action/gate
        with:
          public-key: ${{ vars.TALLYBOX_KEY_PUB }}
          require-check: make test
