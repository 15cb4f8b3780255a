# Commits that carry a proof. Load it after common.bash, git.bash and stage.bash.
# shellcheck shell=bash disable=SC2016,SC2034,SC2154

# numbered_repository [INIT_FLAGS...]: $WS becomes a repository whose file `list` has 1 to 40.
numbered_repository() {
    repository "$WS" "$@"
    commit list "$(seq 40)"
}

# proven SCRIPT BRANCH [RUN_FLAGS...]: a staged run, committed on that branch.
proven() {
    staged "$1" "${@:3}"
    tallybox apply --branch "$2" "$RECEIPT"
}

# gate STATUS RANGE TEXT [FLAGS...]
gate() {
    run "-$1" tallybox verify --commits "$2" "${@:4}"
    contains "$output" "$3"
}

envelope_of() {
    git log -1 --format='%(trailers:key=Tallybox-Proof,valueonly)' "$1" --
}

# proof JQ_FILTER [COMMIT]: from the predicate in its trailer, or else in $RECEIPT.
proof() {
    field "$1" <(if [[ -n ${2-} ]]; then envelope_of "$2"; else field .stage.proof; fi)
}

# working_tree: the id that git gives to the files as they are, untracked ones included.
working_tree() {
    local index=$ROOT/index
    cp -p "$(git rev-parse --git-path index)" "$index" 2>/dev/null || rm -f "$index"
    GIT_INDEX_FILE=$index git add --all 2>/dev/null && GIT_INDEX_FILE=$index git write-tree
}

# trees_are_gits SCRIPT [RUN_FLAGS...]: the proof names the trees that git makes of the files before
# and after the landing.
trees_are_gits() {
    local before
    before=$(working_tree)
    landed "$@"
    same "$(proof '"\(.base_tree) \(.tree)"')" "$before $(working_tree)"
}

# exact_and_rebased SCRIPT: its commit passes as it is, and on another base only as rebased.
exact_and_rebased() {
    proven "$1" made "${@:2}"
    gate 0 made^! exactly
    git branch -f copy "$(git commit-tree -p main -m other "$(with_extra_file main)")"
    git branch -f copy "$(git log -1 --format=%B made | git commit-tree -p copy "$(with_extra_file made)")"
    gate 1 copy^! 'another base'
    gate 0 copy^! 'another base' --allow-rebased
    git branch -qD made copy
}

with_extra_file() {
    { git ls-tree --full-tree "$1" && printf '100644 blob %s\textra\n' "$(git hash-object -w /dev/null)"; } | git mktree
}
