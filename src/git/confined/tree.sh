#!/bin/sh
# shellcheck disable=SC2154,SC2164 # common.sh sets -e and the variables
# Prints `dirty` or `clean`: whether the working tree differs from COMMIT, which may be "".
# usage: ROOT COMMIT [SKIPPED_PATH]

# The index is the host's, brought up to the commit, so no flag that the run set in its own hides a
# file. Of a submodule only the commit is compared here, and not its files.
cd "$1"
export GIT_WORK_TREE="$1"
git read-tree --reset -i --index-output="$staging/index.head" "${2:-$(git hash-object -t tree /dev/null)}"
GIT_INDEX_FILE=$staging/index.head git ls-files --modified --others --exclude-standard \
    --directory --no-empty-directory ${3:+":(exclude,literal)$3"} >"$staging/differing"
if test -s "$staging/differing"; then echo dirty; else echo clean; fi
