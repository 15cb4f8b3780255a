#!/bin/sh
# shellcheck disable=SC2154,SC2164,SC2030,SC2031 # common.sh sets -e and the variables
# Checks out a commit and its submodules into `tree`, from the objects of the host and the bundles.
# usage: COMMIT ROOT OBJECT_DIRECTORY...
commit=$1 root=$2
shift 2
GIT_ALTERNATE_OBJECT_DIRECTORIES=$(printf '%s:' "$@" "${staging%/*}"/*/objects)
export GIT_ALTERNATE_OBJECT_DIRECTORIES

check_out() (
    cd "$2"
    export GIT_WORK_TREE="$PWD" GIT_INDEX_FILE="$staging/index.$3"
    rm -f "$GIT_INDEX_FILE"
    git -c core.sparseCheckout="$4" read-tree --reset -u "$1"
    git -c core.quotePath=false ls-files --stage | while read -r mode id _ path; do
        if test "$mode" = 160000 && test -d "$path" && git cat-file -e "$id" 2>/dev/null; then
            check_out "$id" "./$path" $(($3 + 1)) false
        fi
    done
)

mkdir tree
check_out "$commit" tree 0 "$(git config --bool --default false core.sparseCheckout)"

# A run can change a protected file in a commit, though not in the working tree. So the commit must
# have each path in the file `protected` as either the host's HEAD or the working tree has it.
test -s protected || exit 0
export GIT_LITERAL_PATHSPECS=1
base=$(git rev-parse --quiet --verify HEAD) || base=$(git hash-object -t tree /dev/null)
xargs -0 git diff-tree -r -z --name-only --no-renames "$base" "$commit" -- <protected >altered
test -s altered || exit 0
cd "$root"
export GIT_WORK_TREE="$root" GIT_INDEX_FILE="$staging/index.0"
xargs -0 git add --force --all -- <"$staging/altered" 2>/dev/null ||
    fail "it changes $(tr '\0' ' ' <"$staging/altered")which is protected"
altered=$(git diff-index --cached --name-only "$commit" | head -n 1)
test -z "$altered" || fail "it changes $altered, which is protected"
