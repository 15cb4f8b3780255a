#!/bin/sh
# shellcheck disable=SC2154 # common.sh sets -e and the variables
# Fills `made` with the host's recent commits and their trees, but only the visible files' contents.
# usage: PATHSPEC...    the `pathspecs` of struct git_snapshot
commits_max=1000 refs_max=100
export GIT_WORK_TREE="$staging"
mkdir -p made/objects/pack made/lfs/objects
base=$(git rev-parse --quiet --verify HEAD) || base=
empty_tree=$(git hash-object -t tree /dev/null)

# only TYPE: prints the ids of that type among the objects on stdin, and skips those that are missing.
only() {
    git cat-file --batch-check='%(objecttype) %(objectname)' | sed -n "s/^$1 //p"
}

# changed TREES PATHSPEC...: prints all blobs in those trees, by comparing each with the one before.
changed() {
    trees=$1
    shift
    awk -v last="$empty_tree" '{ print last, $1; last = $1 }' "$trees" |
        git diff-tree --stdin -r --raw --no-renames -- "$@" >changes
    awk '/^:/ && $5 != "D" && $2 != 160000 { print $4 }' changes
}

# Unstages the host's changes to hidden files, since git would need their contents to show or commit
# them. During a merge the index is left as it is, because the merge needs it.
unstage_hidden() {
    test -z "$(find . -maxdepth 1 -name '*_HEAD')" || return 0
    git diff-index --cached --raw --no-renames "${base:-$empty_tree}" >staged
    git diff-index --cached --raw --no-renames "${base:-$empty_tree}" -- "$@" >staged.visible
    grep -vxFf staged.visible staged | sed 's/^:\([^ ]*\) [^ ]* \([^ ]*\) [^\t]*/\1 \2/' >unstaged
    test -s unstaged || return 0
    cp -p index made/index
    git update-index --index-info <unstaged
    touch -r made/index index
    cp -p index made/index
}

# `whole` gets the recent commits, which come with their files. An older ref gets only its commit.
choose_commits() {
    {
        echo "$base"
        git for-each-ref --format='%(objectname)' refs/heads refs/notes
        git for-each-ref --format='%(objectname)' --sort=-creatordate --count=$refs_max
        git for-each-ref --format='%(symref) %(objectname)' | awk 'NF == 2 { print $2 }'
        cat ./*_HEAD rebase-merge/* sequencer/* logs/refs/stash 2>/dev/null |
            grep -aoE '\b[0-9a-f]{7,64}\b' || true
        test ! -f origin || head -n 1 origin
    } >tips
    sed 's/$/^{commit}/' tips | only commit | git rev-list --no-walk --parents --stdin >recent
    git rev-list --parents --max-count=$commits_max --all >>recent
    test -z "$base" || git rev-list --parents --max-count=$commits_max "$base" >>recent
    # Their parents come too, since git treats a commit that lacks one parent as having none.
    tr ' ' '\n' <recent >whole
    cat packed-refs origin 2>/dev/null | grep -aoE '^[0-9a-f]{40,64}' >named || true
    sed 's/$/^{commit}/' named | cat - whole | only commit |
        git rev-list --no-walk --parents --stdin >commits
    awk 'NR == FNR { had[$1]; next }
        { for (i = 2; i <= NF; i++) if (!($i in had)) { print $1; next } }' commits commits >ends
    test ! -f shallow || cat shallow >>ends
    test ! -s ends || sort -u ends >made/shallow
}

denied_blobs() {
    for pathspec; do
        shift
        test "$pathspec" = "${pathspec#':(exclude,'}" || set -- "$@" ":(${pathspec#*,}"
    done
    test $# -eq 0 || changed trees "$@"
}

# Git LFS's store has every version of every file. Only the checked-out versions are copied.
copy_large_files() {
    read -r host <objects/info/alternates
    test -d "$host/../lfs/objects" || return 0
    git cat-file --batch-check='%(objectsize) %(objectname)' <current |
        awk '$1 < 1024 { print $2 }' | git cat-file --batch |
        sed -n 's|^oid sha256:\(\([0-9a-f]\{2\}\)\([0-9a-f]\{2\}\)[0-9a-f]\{60\}\)$|\2/\3/\1|p' |
        sort -u | while read -r name; do
        test ! -f "$host/../lfs/objects/$name" || copy "$host/../lfs/objects" made/lfs/objects "$name"
    done
}

unstage_hidden "$@"
choose_commits
git write-tree --missing-ok >current.trees 2>/dev/null || true
test -z "$base" || git rev-parse "$base^{tree}" >>current.trees
git rev-list --no-walk --stdin <whole | sed 's/$/^{tree}/' | cat current.trees - named |
    only tree >trees

git ls-files --stage -- "$@" >entries
awk '$1 != 160000 { print $2 }' entries >current
changed current.trees "$@" >>current
git hash-object /dev/null >>current
git for-each-ref --format='%(objectname)^{tree}' refs/notes | only tree >notes.trees
changed trees "$@" >visible
changed notes.trees >>visible
sed 's/$/^{}/' named | only blob >>visible
# What a denied file ever held stays hidden under its earlier names too.
denied_blobs "$@" >denied
awk 'FILENAME == "denied" { denied[$1]; next } !($1 in denied)' denied visible | cat - current |
    sort -u | only blob >wanted

{
    cut -d ' ' -f 1 commits
    only tag <named | git rev-list --objects --no-walk --no-object-names --filter=tree:0 \
        --missing=allow-any --stdin | only tag
    git rev-list --objects --no-object-names --filter=blob:none --missing=allow-any --stdin <trees
} >>wanted
# Deltas are reused only between objects that are both in the pack.
pack=$(git pack-objects --quiet --window=0 --compression=1 made/objects/pack/pack <wanted)
: >"made/objects/pack/pack-$pack.promisor"
copy_large_files
find made -type f -exec sync {} +
