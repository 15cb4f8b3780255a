#!/usr/bin/env bats
# The project's own checks fail when they should.
# shellcheck disable=SC2016,SC2154 source-path=SCRIPTDIR/../../tools

load ../support/common

TOOLS=$TESTS/../tools

@test "the source's includes follow the one-way order" {
    "$TOOLS/check/includes"
}

@test "an include against the order is named by file and line" {
    mkdir -p src/{base,network/confined,plan}
    echo '#include "base/text.h"' >src/plan/fine.c
    "$TOOLS/check/includes" src
    for fault in "base plan/plan.h" "network/confined receipt/keys.h" "base ../cli/cli.h" "plan src/cli/cli.h"; do
        printf '\n#include "%s"\n' "${fault#* }" >"src/${fault% *}/wrong.c"
        run -1 "$TOOLS/check/includes" src
        contains "$output" "src/${fault% *}/wrong.c:2: "
        rm "src/${fault% *}/wrong.c"
    done
}

@test "a folder that has no place in the order is refused" {
    mkdir -p src/extra
    echo 'int extra;' >src/extra/extra.c
    run -1 "$TOOLS/check/includes" src
    contains "$output" "extra has no place in the order"
}

@test "a job has only loopback and the variables that it is given" {
    source "$TOOLS/lib/isolation.bash"
    same "$(SECRET=x as_test_user "$OUT" A=b /usr/bin/env)" A=b
    run -0 as_test_user "$OUT" sh -c 'pwd; id -u; readlink /proc/self/ns/net'
    same "${lines[*]:0:2}" "$OUT $UID"
    lacks "${lines[2]}" "$(readlink /proc/self/ns/net)"
}

@test "a job's processes end with it, and one that hangs is killed" {
    source "$TOOLS/lib/isolation.bash"
    run -3 as_test_user / sh -c 'setsid sleep 654321 >/dev/null 2>&1 3>&- & exit 3'
    no_process_with 'sleep 654321'
    JOB_SECONDS=1 run -137 as_test_user / sh -c 'trap "" TERM; sleep 654321'
    eventually no_process_with 'sleep 654321'
}

@test "files that call one another in a circle are named, whatever they include" {
    mkdir -p src/plan
    printf 'void one(void)\n{\n    two();\n}\n' >src/plan/one.c
    printf 'void two(void)\n{\n    /* one(); */\n}\n' >src/plan/two.c
    "$TOOLS/check/includes" src
    printf 'void two(void)\n{\n    one();\n}\n' >src/plan/two.c
    run -1 "$TOOLS/check/includes" src
    contains "$output" "circle: plan/"
}

@test "a call against the order is refused, and so is any use of confined code from outside" {
    mkdir -p src/{base,agent/confined}
    printf 'void parse(void)\n{\n}\n' >src/agent/confined/parse.c
    for folder in base agent; do
        printf 'void use(void)\n{\n    parse();\n}\n' >"src/$folder/wrong.c"
        run -1 "$TOOLS/check/includes" src
        contains "$output" "src/$folder/wrong.c:3: "
        rm "src/$folder/wrong.c"
    done
}

@test "the count of lines takes what the linker takes, and fails past the limit or with a stale table" {
    mkdir -p tools/check src
    cp "$TOOLS/check/lines" tools/check
    echo 'int used(void); int main(void) { return used(); }' >src/main.c
    echo 'int used(void) { return 0; }' >src/used.c
    printf 'int unused;%30000s' '' | tr ' ' '\n' >src/unused.c
    echo "project('p', 'c')
        executable('tallybox', 'src/main.c', install: true,
                   link_with: static_library('parts', 'src/used.c', 'src/unused.c'))" >meson.build
    echo '| `tallybox` | 2 |' >SECURITY.md
    meson setup build-release && ninja -C build-release
    same "$(tools/check/lines | xargs)" "2 tallybox 30003 all of src"

    printf '%23998s' '' | tr ' ' '\n' >>src/used.c
    run -1 tools/check/lines
    contains "$output" "SECURITY.md should give tallybox 24,000 lines"
    echo '| `tallybox` | 24,000 |' >SECURITY.md
    tools/check/lines
    echo >>src/used.c
    run -1 tools/check/lines
    contains "$output" "may link at most 24000 lines"
}

@test "the launcher's folders may not use the worker's code" {
    mkdir -p src/{git,run,worker/confined}
    printf 'void parse(void)\n{\n}\n' >src/git/parse.c
    printf 'void use(void)\n{\n    parse();\n}\n' >src/worker/confined/use.c
    "$TOOLS/check/includes" src
    mv src/worker/confined/use.c src/run
    run -1 "$TOOLS/check/includes" src
    contains "$output" "src/run/use.c:3: "
}
