# A workflow that uses the actions from a copy of tallybox at .github/tallybox, such as a submodule.
# The first job has the keys and cannot push. The second can push, and runs nothing of the agent's.
name: agent
on: workflow_dispatch
permissions:
  contents: read

jobs:
  agent:
    runs-on: ubuntu-24.04
    # Whoever has the key can make a proof, and any branch's workflow can read a repository's secret.
    # So keep the secrets in this environment, and limit it to your protected branches.
    environment: agent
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

  apply:
    needs: agent
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v4
        with:
          submodules: true
      - uses: ./.github/tallybox/packaging/github-action/apply
        with:
          contract: .github/contract.json
          public-key: ${{ vars.TALLYBOX_KEY_PUB }}
          branch: agent/${{ github.run_id }}
      - run: git push origin "refs/heads/agent/$GITHUB_RUN_ID"
