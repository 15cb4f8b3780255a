#!/bin/sh
# shellcheck disable=SC2154 # common.sh sets -e and the variables
# Packs what a private git directory holds beyond the host's repository into the file `bundle`.
# usage: RUN_GIT_DIR ORIGIN_NAME new|known [SNAPSHOT PATHSPEC...]
run=$1 origin=/dev/null

# A tree object reveals a hidden file's id. If a run committed that id at a visible path, the check or
# the next run would see the file. So each new visible file must be in the snapshot, or among the
# objects that the run wrote.
prove_contents() {
    snapshot=$1
    shift
    sed '/^-/d; s/ .*//' commits | git diff-tree --stdin -r -c --root --raw --no-renames -- "$@" >changes
    awk -F '\t' '/^:/ { n = split($1, word, " ")
        if (word[(n - 1) / 2] !~ /^(160000|000000)$/) print word[n - 1] }' changes | sort -u >shown
    mkdir own
    find "$run/objects" -mindepth 1 -maxdepth 1 -type d ! -name info -exec ln -st own {} +
    problem="a commit has a hidden file's contents at a visible path"
    GIT_OBJECT_DIRECTORY=own GIT_ALTERNATE_OBJECT_DIRECTORIES=$snapshot/objects \
        git pack-objects --quiet --window=0 --compression=0 --stdout <shown >shown.pack 2>/dev/null ||
        fail "$problem"
    git index-pack shown.pack >/dev/null
    git show-index <shown.idx | cut -d ' ' -f 2 | cmp -s - shown || fail "$problem"
}

ls "$run/." >/dev/null
# There is nothing to save after `rm -rf .git`.
test -e "$run/HEAD" || test -L "$run/HEAD" || test -e "$run/objects" || exit 0
if test -n "$2" && test -f "$run/$2"; then
    origin=$run/$2
    awk '$2 ~ /^refs\// { print "origin", $1, $2 }' "$origin"
fi
# A submodule that was cloned by the run borrows no objects, so its whole history is new.
if test "$3" = new; then
    echo 'ref: refs/heads/none' >HEAD
    test ! -f "$run/shallow" || cp "$run/shallow" .
elif test -d "$run/modules"; then
    find "$run/modules" -name objects -prune -exec test -e {}/../HEAD \; -printf 'modules/%P\n' |
        sed -n 's|\(.*\)/objects$|module \1|p'
fi

find_work "$run" "$origin"
print_heads
sed 's| refs/saved\(/.*\)\{0,1\}$| refs/saved/refs/saved\1|' refs.new >named
sed 's/^/ref /' named
sed 's/^/stash /' stashes.new
awk '{ ids[NR] = $1 } END { for (n = NR; n; n--) print ids[n], "refs/saved/stash/" NR - n }' \
    stashes.new >>named
test -s named && changed=true || changed=false
test -z "$head" || test -n "$branch" || echo "$head refs/saved/HEAD" >>named
test -z "$head" || echo "$head HEAD" >>named

# `heads` gets each commit that a HEAD is or was at. Only the commands from here to the `unset` see the
# run's objects.
git --git-dir=view rev-list --no-walk --ignore-missing --reflog --exclude='refs/*' --all >heads
cut -d ' ' -f 1 named >needed
unknown heads | sort -u >unnamed
cat needed unnamed >wanted
git rev-list --ignore-missing --boundary --parents --stdin --not --all <wanted >commits
$changed || test -s commits || exit 0
test $# -eq 3 || (shift 3 && prove_contents "$@")
git rev-list --ignore-missing --objects --stdin --not --all <wanted >listed
git pack-objects --quiet --delta-base-offset --stdout <listed >pack
unset GIT_ALTERNATE_OBJECT_DIRECTORIES
# These two commands prove that the pack and the host's objects hold all that the refs need.
git index-pack --stdin <pack >/dev/null
git rev-list --objects --quiet --stdin --not --all <needed

# `git bundle` would leave out a new ref to an old commit, so the header is written here.
{
    case $(git rev-parse --show-object-format) in
    sha1) echo '# v2 git bundle' ;;
    *) printf '# v3 git bundle\n@object-format=sha256\n' ;;
    esac
    awk 'FILENAME == "commits" && /^-/ { print $1; next }
        FILENAME == "commits" { new[$1]; for (i = 2; i <= NF; i++) held[$i]; next }
        FILENAME == "named" { print; held[$1]; next }
        $1 in new && !($1 in held) { print $1, "refs/saved/reflog/" count++ }' commits named unnamed
    echo
    cat pack
} >bundle

# Git LFS keeps its files beside the objects. Copies the new ones whose digests match their names.
read -r host <objects/info/alternates || host=/nonexistent
for file in "$run"/lfs/objects/*/*/*; do
    name=${file#"$run"/lfs/objects/}
    if test -f "$file" && test ! -e "$host/../lfs/objects/$name" &&
        test "$(sha256sum <"$file")" = "${name##*/}  -"; then
        mkdir -p "lfs/objects/${name%/*}" "large/${name%/*}"
        cat "$file" >"large/$name"
        ln "large/$name" "lfs/objects/$name"
    fi
done
