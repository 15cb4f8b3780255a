#!/bin/sh
# shellcheck disable=SC2154,SC2164 # common.sh sets -e and the variables
# Writes to `filters` each tracked file's path, the word "filter" and its filter, with a NUL after each.
# usage: ROOT
cd "$1"
export GIT_WORK_TREE="$1"
git ls-files -z >"$staging/tracked"
git check-attr -z --stdin filter <"$staging/tracked" >"$staging/filters"
