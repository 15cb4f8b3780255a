#!/bin/sh
# Brings the commits in an earlier run's bundle into a new private git directory, and checks out the
# branch that the run ended on. It fails if the host's HEAD or that branch has gone another way.
# usage: RUN_GIT_DIR BUNDLE
export GIT_DIR="$1"
git() { command git -c core.hooksPath=/dev/null -c core.splitIndex=false "$@"; }

git bundle unbundle "$2" >heads
new=$(awk '$2 == "HEAD" { print $1 }' heads)
old=$(git rev-parse --quiet --verify HEAD) || true
test -z "$old" || ! git merge-base --is-ancestor "$new" "$old" || exit 0
current=$(git symbolic-ref --quiet HEAD) || true
branch=$(awk -v id="$new" -v current="$current" \
    '$1 == id && $2 ~ /^refs\/heads\// && (!found || $2 == current) { found = $2 } END { print found }' heads)
for start in $old $(git rev-parse --quiet --verify "${branch:-HEAD}"); do
    git merge-base --is-ancestor "$start" "$new" || fail "the host has made other commits since"
done

# shellcheck disable=SC2086 # before the first commit, $old is no argument
git read-tree -m -i $old "$new"
git update-ref --no-deref "${branch:-HEAD}" "$new"
test -z "$branch" || git symbolic-ref HEAD "$branch"
