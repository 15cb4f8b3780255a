#!/bin/sh
# Lists the refs and stashes of a host's repository that keeps them in reftables.
# usage: TABLES [WORKTREE_TABLES]
mkdir -p view/worktrees/own
echo 'ref: refs/heads/.invalid' | tee view/HEAD >view/worktrees/own/HEAD
echo ../.. >view/worktrees/own/commondir
test -f "$1/tables.list" || fail "reftable/tables.list is missing"
# Git reads the tables in place, since it copes if the host compacts them meanwhile.
mkdir view/reftable
open_view
rmdir view/reftable
trap_file=$(find "$@" ! -type f ! -type d -print -quit 2>/dev/null) || true
test -z "$trap_file" || fail "reftable/${trap_file##*/} is not a regular file"
ln -s "$1" view/reftable
if test $# -gt 1; then
    ln -s "$2" view/worktrees/own/reftable
    list_refs view/worktrees/own
else
    list_refs view
fi
print_heads
awk 'NF == 2 { print "ref", $1, $2 } NF == 3 { print "symref", $3, $2 }' refs.all
sed 's/^/stash /' stashes.all
