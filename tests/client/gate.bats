#!/usr/bin/env bats
# `verify --commits`, and `show` of a commit.
# shellcheck disable=SC2016,SC2030,SC2031,SC2154

load ../support/common
load ../support/git
load ../support/stage
load ../support/proof
load ../support/receipts

setup() {
    git_setup
    numbered_repository
    proven 'sed -i s/^20/twenty/ list' fix --accept 'grep -q twenty list'
    PUB=$ROOT/key.pub
    cp "$HOME/.config/tallybox/key.pub" "$PUB"
}

# on_another_machine [CLONE_FLAGS...]: pushes, and moves to a clone whose user has no key.
on_another_machine() {
    git init -q --bare "$ROOT/remote" && git push -q --all "$ROOT/remote"
    rm -rf "$HOME/.config" "$HOME/.local" "$OUT"
    git clone -q "$@" "file://$ROOT/remote" "$OUT" && cd "$OUT" || return
}

# amended SCRIPT: the commit fails as another change after that, on its own base and on another.
amended() {
    for base in main~ main; do
        git switch -q --detach "$base" && git cherry-pick fix >/dev/null
        sh -ec "$1" && git add -A && git commit -q --amend --no-edit
        gate 2 HEAD^! 'its proof is for another change' --allow-rebased
    done
}

@test "a proof survives a push and a clone, bare or not, and needs only the public key" {
    on_another_machine
    GIT_TEST_ASSUME_DIFFERENT_OWNER=1 gate 2 origin/main..origin/fix 'dubious ownership' --key "$PUB"
    git config --global safe.directory "$OUT"
    GIT_TEST_ASSUME_DIFFERENT_OWNER=1 gate 0 origin/main..origin/fix exactly --key "$PUB"
    gate 0 origin/main..origin/fix 'exactly run ' --key "$PUB"
    [[ $output =~ ^$(git rev-parse --short=12 origin/fix)\ ok\ .*passed\ \`grep.*\(Change\ list\)$ ]]
    cd "$ROOT/remote"
    gate 0 main..fix exactly --key "$PUB"
    gate 2 main..fix 'no public key'
}

@test "a proof survives a reworded message, more trailers, CRLF and folding" {
    git switch -q fix
    envelope=$(envelope_of fix)
    git commit -q --amend --signoff -m 'Other words' -m "Tallybox-Proof: $envelope"
    gate 0 main..fix 'Other words'
    git commit -q --amend --cleanup=verbatim -m $'Squashed (#1)\r\n\r\n'"tallybox-proof: $envelope"$'\r\n\r\n---------\r\n\r\nCo-authored-by: A <a@example.com>'
    gate 0 main..fix exactly
    git commit -q --amend -m Folded -m "Tallybox-Proof: $(fold -w 60 <<<"$envelope" | sed '2,$s/^/ /')"
    gate 0 main..fix exactly
    git switch -q main && git merge -q --squash fix >/dev/null && git commit -q --no-edit
    gate 0 HEAD^! exactly
    git reset -q --hard HEAD^ && git switch -q fix
    git commit -q --amend -m Quoted -m "> Tallybox-Proof: $envelope"
    gate 1 main..fix 'it has no proof'
}

@test "a merge needs no proof, in either direction and with three parents" {
    proven 'touch new' second
    proven 'touch newer' third
    commit a upstream
    git switch -qc request fix && git merge -q --no-edit main
    gate 0 main..request 'a merge with no change of its own'
    git switch -q main && git merge -q --no-ff --no-edit request second third >/dev/null
    gate 0 HEAD^..HEAD exactly
    same "$(grep -c ' ok ' <<<"$output") ${#lines[@]}" '5 5'
    echo evil >>list && git commit -qa --amend --no-edit
    gate 1 HEAD^..HEAD 'a change of its own'
}

@test "a merge fails if it adds a change, drops one side, or resolves a conflict" {
    commit a upstream
    git switch -qc evil fix && git merge -q --no-commit main 2>/dev/null
    echo evil >>list && git commit -qam Merge -m "Tallybox-Proof: $(envelope_of fix)"
    gate 1 main..evil 'a merge with a change of its own' --allow-rebased
    contains "$output" '1 of 2 commits failed'
    git switch -qc ours fix && git merge -q --no-edit -s ours main
    gate 1 main..ours 'a merge with a change of its own'
    git switch -q main && commit list "$(seq 40 | sed s/^20/score/)"
    git switch -qc union fix && echo 'list merge=union' >.gitattributes && git merge -q --no-edit main
    git config merge.default union
    gate 1 main..union 'a merge with a change of its own'
    newer_git
    git add .gitattributes && git config attr.tree "$(git write-tree)"
    gate 1 main..union 'a merge with a change of its own'
}

@test "a rebase or a cherry-pick passes only with --allow-rebased, even two lines from another edit" {
    sed -i '1d; s/^18/near/; s/^22/near/' list && chmod +x list && git commit -qam upstream
    git cherry-pick -x fix >/dev/null
    gate 1 HEAD^! '--allow-rebased'
    gate 0 HEAD^! 'another base' --allow-rebased
    git rebase -q main~ fix
    gate 1 main~..fix '--allow-rebased'
    gate 0 main~..fix 'another base' --allow-rebased
}

@test "an amended line, mode, space, file or place fails, also with --allow-rebased" {
    commit a upstream
    amended 'sed -i s/twenty/twentx/ list'
    amended 'chmod +x list'
    amended 'sed -i "s/twenty/& /" list'
    amended 'sed -i "s/twenty/&\r/" list'
    amended 'truncate -s -1 list'
    amended 'touch empty'
    amended 'git mv list renamed'
    amended 'sed -i "/twenty/d; s/^30/&\ntwenty/" list'
}

@test "added lines that were moved, other bytes in a binary, and a hidden submodule fail" {
    commit .gitmodules $'[submodule "m"]\npath = m\nignore = all'
    commit list "$(printf '%s\n' x y x z w y)"
    git branch -qD fix
    proven 'sed -i "1a added" list; printf "\0one" >binary' fix
    commit a upstream
    amended 'sed -i "2d; 4a added" list'
    amended 'sed -i "2d; 6a added" list'
    amended 'printf "\0two" >binary'
    amended 'mkdir -p m; git update-index --add --cacheinfo "160000,$(git rev-parse main),m"'
}

@test "the same lines in a like place fail on the run's own base" {
    commit twice $'x\ny\n1\n2\nx\ny'
    proven 'sed -i "1a new" twice' first
    git switch -q first && git checkout -q main twice && sed -i '5a new' twice && git commit -qa --amend --no-edit
    gate 2 main..first 'another change' --allow-rebased
}

@test "a copied trailer fails, also on the run's own tree over later commits" {
    message=$(git log -1 --format=%B fix)
    echo other >a && git commit -qam "$message"
    gate 2 HEAD^! 'another change' --allow-rebased
    gate 2 "$(git commit-tree -p HEAD -m "$message" 'fix^{tree}')^!" 'another change' --allow-rebased
    git commit -q --amend -m "$message" -m 'Tallybox-Part: 1 of 2 files'
    gate 1 HEAD^! 'only a part' --allow-rebased
}

@test "the verifier's attributes, settings and replaced objects change nothing" {
    commit é $'\nold\n'
    commit slide $'1\n2\na\n\nb\n3\n4'
    proven 'sed -i s/old/new/ é; sed -i "5a a\n\nb" slide' second
    commit a upstream && git cherry-pick second >/dev/null
    git config core.quotePath false && git config diff.suppressBlankEmpty true && git config diff.indentHeuristic false
    echo '* -diff' | tee .gitattributes >"$ROOT/attributes" && git add .gitattributes
    git config core.attributesFile "$ROOT/attributes" && git config core.bigFileThreshold 1
    GIT_DIFF_OPTS=-u0 gate 0 HEAD^! 'another base' --allow-rebased
    git replace main~ fix
    gate 1 main~^! 'no proof'
}

@test "a forged, damaged or oversized proof fails, and the last one counts" {
    git switch -q fix
    envelope_of fix >"$ROOT/proof.json"
    long=$(statement_of "$ROOT/proof.json" | jq -c '.predicate.more = "x" * 1000' | seal "$HOME/.config/tallybox/key")
    for value in "$(forge "$ROOT/proof.json" '.predicate.check.passed = false')" '{"payload":' '' "$long"; do
        git commit -q --amend -m x -m "Tallybox-Proof: $(<"$ROOT/proof.json")"$'\n'"Tallybox-Proof: $value"
        gate 2 main..fix 'cannot be trusted'
    done
}

@test "several keys, given apart or in one file, and no other" {
    tallybox keygen "$ROOT/second" >/dev/null
    tallybox keygen "$ROOT/third" >/dev/null
    git switch -q fix
    proven_by_second() { staged 'touch new' --key "$ROOT/second" && tallybox apply --key "$ROOT/second.pub" --branch fix; }
    proven_by_second
    gate 2 main..fix 'give its public key to --key'
    gate 2 main..fix 'not one of the trusted keys' --key "$PUB" --key "$ROOT/third.pub"
    gate 0 main..fix exactly --key "$PUB" --key "$ROOT/second.pub"
    { echo '# Ada' && cat "$ROOT/third.pub" "$PUB" && echo && sed 's/$/\r/' "$ROOT/second.pub"; } >"$ROOT/team"
    gate 0 main..fix exactly --key "$ROOT/team"
    tallybox verify --key "$ROOT/team" "$RECEIPT" >/dev/null
    sed -i '$d' "$ROOT/team"
    gate 2 main..fix 'cannot use key 3 of' --key "$ROOT/team"
}

@test "--require-check names the check that passed, for commits and receipts" {
    gate 0 main..fix exactly --require-check 'grep -q twenty list'
    gate 1 main..fix 'is not `grep -q twenty`' --require-check 'grep -q twenty'
    tallybox verify --require-check 'grep -q twenty list' "$RECEIPT" >/dev/null
    run -1 tallybox verify --require-check true "$RECEIPT"
    box_contract '{stage: "keep", command: ["touch", "new"], accept: {command: ["test", "-e", "new"]}}'
    tallybox apply --branch listed
    gate 0 main..listed exactly --require-check 'test -e new' --contract "$ROOT/contract.json"
    gate 2 main..fix 'another contract' --contract "$ROOT/contract.json"
    proven 'touch new' unchecked
    gate 0 main..unchecked 'with no check'
    gate 1 main..unchecked 'no check has passed' --require-check true
    gate 2 main..unchecked 'is empty' --require-check ''
}

@test "a commit without a proof, of a failed run, or of a part fails with 1" {
    gate 1 main^! 'it has no proof'
    run staged 'touch new' --accept false
    tallybox apply --force --branch failed
    gate 1 main..failed 'the outcome is rejected (acceptance_failed)'
    staged 'touch one two'
    run -0 tallybox apply --only one --branch part
    contains "$output" 'only a part'
    gate 1 main..part 'only a part' --allow-rebased
}

@test "a shallow clone fails and says so, unless it is deep enough" {
    commit a upstream && commit a later
    git switch -qc request fix && git merge -q --no-edit main
    on_another_machine --depth 1 --no-single-branch
    gate 2 origin/main..origin/fix 'too shallow' --key "$PUB"
    gate 2 origin/fix~..origin/fix 'too shallow' --key "$PUB"
    gate 2 origin/request^! 'too shallow' --key "$PUB"
    git fetch -q --depth 2
    gate 0 origin/fix^! exactly --key "$PUB"
    gate 2 origin/request^! 'too shallow' --key "$PUB"
    git fetch -q --depth 3
    gate 0 origin/main..origin/request exactly --key "$PUB"
}

@test "a commit whose parent git hides fails, though the clone has that parent" {
    commit a unproven
    proven 'touch new' late
    git rev-parse late >.git/shallow
    gate 2 main^..late 'too shallow'
}

@test "an empty or bad range never passes" {
    gate 1 fix..main 'has no commit'
    gate 2 main..absent 'cannot verify'
    gate 2 --all 'cannot verify'
    gate 2 '' 'is empty'
    gate 2 main..fix usage "$RECEIPT"
    run -2 tallybox verify --allow-rebased "$RECEIPT"
    cd "$OUT"
    gate 2 main..fix 'not a git repository'
}

@test "a subject cannot add a line or reach the terminal" {
    git commit -q --allow-empty -m $'\e[2K\xe2\x80\xaeok\rok'
    run -1 --separate-stderr tallybox verify --commits HEAD^!
    same "${#lines[@]}" 1
    lacks "$output" $'\e' && lacks "$output" $'\r' && lacks "$output" $'\xe2\x80\xae'
}

@test "show explains a commit by any of its names, and marks a signer that it does not know" {
    run -0 tallybox show fix
    contains "$output" "exactly the run's change"
    contains "$output" 'grep -q twenty list'
    contains "$output" "tallybox show $(field '.run_id[-8:]')"
    on_another_machine
    run -0 tallybox show --markdown origin/fix
    contains "$output" '(unverified)'
    run -0 tallybox show --markdown --key "$PUB" "$(git rev-parse --short origin/fix)"
    lacks "$output" unverified && lacks "$output" "$ROOT"
    tallybox keygen "$ROOT/second" >/dev/null
    run -1 tallybox show --key "$ROOT/second.pub" origin/fix
    run -1 tallybox show HEAD
    contains "$output" 'it has no proof'
    git switch -q fix && echo more >>list && git commit -qa --amend --no-edit
    run -1 tallybox show --key "$PUB" HEAD
    same "$output" "tallybox: commit $(git rev-parse --short=12 HEAD): its proof is for another change"
}

@test "stored commits still verify, and a receipt from before proofs is committed without one" {
    git clone -q --mirror "$TESTS/samples/0.2/proofs/commits.bundle" "$OUT" && cd "$OUT"
    key=(--key "$TESTS/samples/0.2/proofs/key.pub")
    gate 0 start..exact exactly "${key[@]}" --require-check 'test -e list'
    gate 0 upstream..rebased 'another base' "${key[@]}" --allow-rebased
    same "${#lines[@]}" 2
    gate 1 start..part 'only a part' "${key[@]}"
    cd "$WS"
    statement_of "$RECEIPT" | jq -c 'del(.predicate.stage.proof)' | seal "$HOME/.config/tallybox/key" >"$ROOT/old.json"
    run -0 tallybox apply --branch old "$ROOT/old.json"
    contains "$output" 'no proof'
    same "$(git diff fix old)$(envelope_of old)" ''
}
