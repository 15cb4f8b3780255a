#!/usr/bin/env bats
# The project's own checks fail when they should.
# shellcheck disable=SC2154

load helpers/common

TOOLS=$TESTS/../tools

@test "the source's includes follow the one-way order" {
    "$TOOLS/check-includes"
}

@test "an include against the order is named by file and line" {
    mkdir -p src/{base,net,plan}
    echo '#include "base/text.h"' >src/plan/fine.c
    "$TOOLS/check-includes" src
    for fault in "base plan/plan.h" "net receipt/keys.h" "base ../cli/cli.h" "plan src/cli/cli.h"; do
        printf '\n#include "%s"\n' "${fault#* }" >"src/${fault% *}/wrong.c"
        run -1 "$TOOLS/check-includes" src
        contains "$output" "src/${fault% *}/wrong.c:2: "
        rm "src/${fault% *}/wrong.c"
    done
}

@test "a folder that has no place in the order is refused" {
    mkdir -p src/extra
    echo 'int extra;' >src/extra/extra.c
    run -1 "$TOOLS/check-includes" src
    contains "$output" "extra has no place in the order"
}
