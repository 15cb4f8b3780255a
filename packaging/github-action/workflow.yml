# A workflow that uses the action from a copy of tallybox at .github/tallybox, such as a submodule.
name: agent
on: workflow_dispatch
permissions:
  contents: read

jobs:
  agent:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
          submodules: true
      - run: npm install --global @anthropic-ai/claude-code@2.1.358
      - id: agent
        uses: ./.github/tallybox/packaging/github-action
        with:
          contract: .github/contract.json
          signing-key: ${{ secrets.TALLYBOX_KEY }}
        env:
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
      - env:
          OUTCOME: ${{ steps.agent.outputs.outcome }}
        run: echo "The run $OUTCOME"
