#!/bin/sh
# shellcheck disable=SC2154,SC2164 # common.sh sets -e and the variables
# Adapts a git directory that an earlier run left to this run's boundary. If the host's HEAD has
# moved, and the host has all of that directory's commits, it only prints `stale`.
# usage: RUN_GIT_DIR ORIGIN_NAME EXCLUDES_HEADING ROOT [HIDDEN_PATH...]
run=$1 origin=$1/$2 heading=$3 root=$4
shift 4
test -f "$origin" || origin=/dev/null
find_work "$run" "$origin"
echo "$head" >head.id
if test "$(head -n 1 "$origin")" != "$(git rev-parse --quiet --verify HEAD)" &&
    test -z "$(unknown head.id refs.new stashes.new)"; then
    echo stale
    exit
fi

{
    test ! -f "$run/info/exclude" || sed "/^$heading/,\$d" "$run/info/exclude"
    echo
    test ! -f info/exclude || sed -n "/^$heading/,\$p" info/exclude
} | sed '/^$/d' >exclude
if test -L "$run/info" || test ! -d "$run/info"; then rm -f "$run/info" && mkdir "$run/info"; fi
rm -rf "$run/info/exclude"
cp exclude "$run/info/"

# mark PREFIX: sets git_index_skip's two flags on the paths in `paths`. The prefix "no-" clears them.
mark() {
    git update-index "--$1assume-unchanged" -z --stdin <"$staging/paths"
    git update-index "--$1skip-worktree" --no-split-index -z --stdin <"$staging/paths"
}

test -n "$root" && test -f "$run/index" || exit 0
rm -f index
find "$run" -maxdepth 1 -type f \( -name index -o -name 'sharedindex.*' \) -exec cp -p {} . \;
cd "$root"
export GIT_WORK_TREE="$root" GIT_LITERAL_PATHSPECS=1
# A damaged index is left for the run to repair.
git ls-files -v -z >"$staging/entries" || exit 0
sed -zn 's/^s //p' "$staging/entries" >"$staging/paths"
test -s "$staging/paths" || test $# -gt 0 || exit 0
mark no-
if test $# -gt 0; then
    git ls-files -t -z -- "$@" | sed -zn 's/^H //p' >"$staging/paths"
    mark ''
fi
rm -f "$run/index"
cp -p "$staging/index" "$run/index"
