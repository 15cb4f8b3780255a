#!/usr/bin/env bats
# Ignored files in a staged run: git decides which they are, and none is lost, the host's or the run's.
# shellcheck disable=SC2016,SC2154,SC2011,SC2012

load ../support/common
load ../support/git
load ../support/receipts
load ../support/stage

@test "an ignored file moves with its directory, is in no patch, and moves back" {
    repository .
    commit backend/app && commit .gitignore backend/.env && echo SECRET >backend/.env
    before=$(tree)
    for rules in 'sed -i s/backend/server/ .gitignore' true; do
        landed "git mv backend server; $rules" --accept 'grep SECRET server/.env && test ! -e backend'
        same "$(<server/.env) $(ls | xargs) $(moves)" "SECRET a server sub backend/.env>server/.env"
        lacks "$(tallybox diff)" SECRET
        contains "$(tallybox diff --stat)" "backend/.env -> server/.env"
        python3 -B "$TESTS/support/schemas.py" receipts "$RECEIPT"
        tallybox apply --reverse
        same "$(tree)" "$before"
    done
}

@test "the host's ignored files are neither deleted, overwritten nor copied by a patch" {
    repository .
    commit .gitignore $'.env\nbuild/'
    mkdir build && echo SECRET | tee .env sub/.env >build/out
    for script in 'rm -r .env build sub' 'git clean -qxdf' ': >.gitignore; echo run >>.env' \
        'sed -i.bak s/S/s/ .env' 'mv build/out build/old' 'ln .env linked' 'echo run >>.env; git add -f .env'; do
        echo "$script"
        landed "$script"
        same "$(cat .env sub/.env build/out | xargs)" "SECRET SECRET SECRET"
        lacks "$(tallybox diff)" ECRET
        contains "$(left_out)" :ignored
        git checkout -q .
    done
}

@test "what the run takes out of an ignored directory is renamed, is in no patch, and moves back" {
    repository .
    commit .gitignore build/
    mkdir -p build/deep && echo SECRET | tee build/out build/other >build/deep/x
    before=$(tree)
    for case in 'mv build/out sub/out:build/out>sub/out' 'mv build/out a:build/out>a' \
        'mv build/deep sub; rm -r build:build/deep>sub/deep' \
        'mv build sub; mv sub/build/out top:build>sub/build build/out>top'; do
        echo "$case"
        landed "${case%:*}" --accept "grep -r SECRET ${case##*>}"
        same "$(moves)" "${case#*:}"
        grep -r SECRET "${case##*>}"
        same "$(grep -r --exclude-dir .git SECRET . | wc -l)" 3
        lacks "$(tallybox diff)" SECRET
        tallybox apply --reverse
        same "$(tree)" "$before"
    done
}

@test "a rename among ignored files does not land, and the renamed file is kept" {
    echo build/ >.gitignore && mkdir build && echo SECRET >build/out
    before=$(tree)
    landed 'mv build/out build/old'
    same "$(tree)" "$before"
    same "$(left_out) $(<"$(run_folder)/ignored/build/old")" "build:ignored SECRET"
}

@test "a visible file that the run moves into an ignored directory stays in the workspace" {
    repository .
    commit .gitignore $'build\n*~'
    echo rows >data.csv && echo notes >notes
    landed 'mkdir build; mv data.csv build; mv a a~; echo new >a'
    same "$(<build/data.csv) $(patch_paths) $(left_out)" "rows a build/data.csv data.csv a~:ignored"
    landed 'mv notes build/data.csv'
    same "$(cat notes build/data.csv | xargs)" "notes rows"
}

@test "the run's ignored files are kept and named, and --ignored lands them and takes them back" {
    repository .
    commit .gitignore $'lib/\n*.log'
    echo host >old.log
    before=$(tree)
    run -0 landed 'mkdir -p lib/deep lib/empty cache; echo new | tee lib/new.py lib/deep/x old.log >a
        chmod 600 lib/deep/x; touch -d 2001-02-03 lib/new.py; echo "*" >cache/.gitignore'
    contains "$output" "git ignores cache, lib, old.log, so"
    contains "$output" "to land it: tallybox apply --ignored ."
    same "$(left_out) $(ls | xargs)" "cache:ignored lib:ignored old.log:ignored a old.log sub"
    contains "$(tallybox show)" "git ignores lib"
    echo later >a
    run -0 tallybox apply --ignored ./lib/
    contains "$output" "applied 2 ignored files"
    same "$(cat lib/new.py old.log a | xargs) $(ls lib | xargs)" "new host later deep empty new.py"
    same "$(stat -c %a lib/deep/x) $(date -r lib/new.py +%F)" "600 2001-02-03"
    tallybox apply --ignored "$WS/old.log"
    same "$(<old.log)" new
    echo new >a && rmdir lib/empty
    tallybox apply --reverse --ignored .
    same "$(tree)" "$before"
}

@test "--ignored lands the patch too, overwrites no later edit, and names a wrong path" {
    echo '*.log' >.gitignore && echo host >old.log
    staged 'echo run | tee old.log new.log >file'
    for pair in 'absent|left no ignored file at absent' '../x|a path in the workspace' '|a path in the'; do
        run -1 tallybox apply --ignored "${pair%|*}"
        contains "$output" "${pair#*|}"
    done
    [ ! -e file ]
    echo edited >old.log
    run -1 tallybox apply --ignored .
    contains "$output" "old.log has changed on the host"
    tallybox apply --ignored new.log
    same "$(cat file new.log old.log | xargs)" "run run edited"
}

@test "a workspace's newest five runs keep their ignored files, and prune keeps those too" {
    echo '*.log' >.gitignore
    (cd "$OUT" && cp "$WS/.gitignore" . && landed 'touch other.log')
    for number in {1..7}; do
        landed "touch $number.log"
    done
    runs=$HOME/.local/state/tallybox/runs
    same "$(basename -a "$runs"/*/ignored/* | xargs)" "other.log 3.log 4.log 5.log 6.log 7.log"
    run -1 tallybox apply --ignored . "$(ls "$runs" | sed -n 2p)"
    contains "$output" "newest 5 runs"
    tallybox apply --ignored .
    contains "$(tallybox prune --older-than 0)" "removed 3 runs; kept 5"
}

@test "a repository that the run cannot see decides nothing" {
    git init -q "$HOME" && echo '*' >"$HOME/.gitignore" && mkdir "$HOME/project"
    cd "$HOME/project"
    landed 'echo new >file'
    same "$(<file) $(left_out)" "new "
}

@test "each working tree's own rules decide, in a submodule and in a nested clone" {
    repository "$ROOT/library"
    (cd "$ROOT/library" && commit .gitignore '*.tmp' && commit main.js)
    repository .
    commit .gitignore $'*.js\nvendor/'
    git submodule -q add "$ROOT/library" module
    git clone -q "$ROOT/library" clone && git clone -q "$ROOT/library" vendor/clone
    script='touch x.js x.tmp; for tree in module clone vendor/clone; do
        echo new | tee $tree/util.js $tree/x.tmp >$tree/main.js; done'
    wanted='clone/main.js clone/util.js module/main.js module/util.js vendor/clone/main.js vendor/clone/util.js x.tmp'
    staged "$script"
    same "$(patch_paths)" "$wanted"
    staged 'rm -rf vendor'
    same "$(patch_paths) $(left_out)" " vendor:ignored_deletion"
    inside "$script" --accept true
    same "$(field '[.changes.files[] | select(.ignored | not).path] | join(" ")')" "$wanted"
}

@test "core.excludesFile counts in the repository's and the system's settings, and core.ignoreCase" {
    repository .
    echo host >LOCAL.CFG && echo LOCAL.CFG >"$OUT/list"
    is_spared() {
        git check-ignore -q LOCAL.CFG && landed 'echo run >LOCAL.CFG' && same "$(<LOCAL.CFG)" host
    }
    git config core.excludesFile "$OUT/list" && is_spared
    git config core.excludesFile ../out/list && is_spared
    git config --unset core.excludesFile
    git config --file "$OUT/system" core.excludesFile "$OUT/list"
    GIT_CONFIG_SYSTEM=$OUT/system is_spared
    echo '*.cfg' >.gitignore && git config core.ignoreCase true && is_spared
    git config core.ignoreCase false
    GIT_CONFIG_SYSTEM=$OUT/system GIT_CONFIG_NOSYSTEM=1 landed 'echo run >LOCAL.CFG'
    same "$(<LOCAL.CFG)" run
}

@test "a directory with ignored files is replaced by a link, and they are set aside, still ignored" {
    repository .
    commit .gitignore /sub/.env && echo SECRET >sub/.env
    before=$(tree)
    run -0 landed 'rm -r sub; ln -s a sub' --accept 'test -L sub'
    aside=.tallybox-kept-$(field .run_id)/sub/.env
    contains "$output" "landing moves it to $aside"
    same "$(readlink sub) $(<"$aside") $(git status --porcelain | xargs)" "a SECRET D sub/b ?? sub"
    tallybox apply --reverse
    same "$(tree)" "$before"
}

@test "renaming an ignored directory is one rename, inside and on the host" {
    echo node_modules >.gitignore && mkdir node_modules && (cd node_modules && seq 2000 | xargs touch)
    inode=$(stat -c %i node_modules)
    landed 'before=$(stat -c %i node_modules); mv node_modules old; test $(stat -c %i old) = $before'
    same "$(stat -c %i old) $(moves)$(patch_paths)" "$inode node_modules>old"
    same "$(tallybox list --json | jq .applied)" true
}

@test "no move leads to a protected path, from a run or from a signed receipt" {
    echo 'cache' >.gitignore && mkdir -p cache/hooks && touch cache/hooks/x
    for script in 'mv cache scripts' 'mkdir scripts; mv cache/hooks scripts'; do
        run -123 landed "$script" --protect scripts/hooks
        same "$(moves)" ""
    done
    staged 'mv cache other' --protect .vscode
    for pair in '../out/x|not a plain path' '.git|git directory' '.vscode|denied or protected'; do
        statement_of "$RECEIPT" | jq -c ".predicate.stage.moves[0].to.path = \"${pair%|*}\"" |
            seal "$HOME/.config/tallybox/key" >"$ROOT/hostile.json"
        run -2 tallybox apply "$ROOT/hostile.json"
        contains "$output" "${pair#*|}"
    done
    same "$(ls -A . "$OUT" | xargs)" ".: .gitignore cache $OUT:"
}

@test "in another clone, a move of a file that is not there is left out" {
    repository .
    commit .gitignore .env && echo SECRET >sub/.env && git clone -q . "$MAIN"
    staged 'mv sub moved'
    tallybox apply --workspace "$MAIN" "$RECEIPT"
    same "$(ls -A "$MAIN/moved")" b
}
