#!/usr/bin/env bats
# Changes of many files, which land on several threads, and of large ones, which git sees in part.
# shellcheck disable=SC2016,SC2030,SC2031,SC2154

load ../support/common
load ../support/git
load ../support/stage

MANY='for n in $(seq 600); do case $((n % 6)) in
    0) rm $((n % 7))/$n;;
    1) rm $((n % 7))/$n; mkdir $((n % 7))/$n; echo below >$((n % 7))/$n/file;;
    2) mkdir -p new/$((n % 5))/deep; echo $n >new/$((n % 5))/deep/$n;;
    3) chmod +x $((n % 7))/$n;;
    *) echo more >>$((n % 7))/$n;;
    esac; done'

make_many() {
    local n
    mkdir {0..6}
    for n in {1..600}; do seq "$n" $((n + 9)) >"$((n % 7))/$n"; done
    cp -a "$WS" "$ROOT/expected"
    (cd "$ROOT/expected" && sh -ec "$MANY")
    BEFORE=$(tree)
}

@test "many files land, reverse and land again, and the next run sees each state" {
    make_many
    landed "$MANY" --accept 'test -e new/2/deep/2'
    same "$(tree)" "$(tree "$ROOT/expected")"
    local id
    id=$(field .run_id)
    tallybox apply --reverse "$id"
    same "$(tree)" "$BEFORE"
    staged 'test ! -e new; test "$(cat 4/4)" = "$(seq 4 13)"'
    tallybox apply "$id"
    same "$(tree)" "$(tree "$ROOT/expected")"
}

@test "each of many files merges with the host's later edit, from the run's own old versions" {
    make_many
    staged 'for file in 3/*; do echo run >>$file; done'
    sed -i '1i host' 3/*
    tallybox apply
    same "$(cat 3/* | grep -cx host) $(cat 3/* | grep -cx run)" '86 86'
}

@test "a conflict names the first of many files, and nothing lands" {
    make_many
    staged "$MANY"
    rm 4/4 3/598
    BEFORE=$(tree)
    run -1 tallybox apply
    contains "$output" '3/598'
    same "$(tree)" "$BEFORE"
}

@test "a failure or a kill on any thread of a landing leaves all of it, or none" {
    make_many
    local fault
    for fault in error=ENOSPC signal=KILL; do
        run env ASAN_OPTIONS=detect_leaks=0 strace -fb execve -o /dev/null -e trace=renameat2 \
            -e "inject=renameat2:$fault:when=60" tallybox run --receipt "$RECEIPT" --stage apply \
            -- sh -ec "$MANY"
        ((status != 0))
        tallybox list
        if [[ -e $RECEIPT && $(field .stage.applied) == true ]]; then
            same "$(tree)" "$(tree "$ROOT/expected")"
            tallybox apply --reverse
        fi
        same "$(tree)" "$BEFORE"
    done
}

@test "seeded: the patch of a large text file is the one that git makes of the whole" {
    repository .
    python3 -B "$TESTS/changes/random_large_edits.py" "${STAGE_SEEDS:-12}"
}

@test "git compares a line added to a large file in little memory, and its proof survives a rebase" {
    [[ -z ${TALLYBOX_SANITIZED-} ]] || skip 'the sanitizer takes more memory than the limit'
    repository .
    commit large "$(seq 2000000)"
    (ulimit -d 150000 && staged 'sed -i "1000000a new" large' --accept true)
    commit other text
    tallybox apply --branch fix
    tallybox verify --allow-rebased --commits ..fix
    same "$(git show fix:large | sed -n 1000001p)" new
}

@test "thousands of hunks in a large file land and reverse in a bounded processor time" {
    seq 2000000 >long
    staged 'sed -i "0~50s/$/ edited/" long'
    (ulimit -t 15 && tallybox apply)
    same "$(grep -c edited long)" 40000
    (ulimit -t 15 && tallybox apply --reverse)
    seq 2000000 | cmp - long
}

@test "a large binary lands and reverses, and is compressed in the patch if it can be" {
    head -c 5000000 /dev/urandom >"$ROOT/noise"
    landed 'cp ../noise noise' --read "$ROOT/noise"
    cmp noise "$ROOT/noise"
    tallybox apply --reverse
    git apply "$(field .stage.patch)"
    cmp noise "$ROOT/noise"
    landed 'head -c 5000000 /dev/zero >zeros; printf x >>noise'
    (($(stat -c %s "$(field .stage.patch)") < 100000))
    tallybox apply --reverse
    cmp noise "$ROOT/noise"
}
