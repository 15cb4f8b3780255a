#!/usr/bin/env bats
# The files of a follow-up or a later round, when the host has not stood still.
# shellcheck disable=SC2016,SC2154

load ../support/common
load ../support/agents
load ../support/git
load ../support/own_lane
load ../support/stage

setup() {
    git_setup
    use_own_lane
    OUT=$ROOT/shared # no run may write where its lane is
    mkdir "$OUT"
    seq 9 >list
    echo '*.o' >.gitignore
    git init -q && git add . && git commit -qm start
}

# works SCRIPT [JQ_OBJECT]: an agent runs the script. This lane is given all the earlier prompts, so
# the first one names a file, which has the current script.
works() {
    echo "$1" >"$OUT/script"
    agent "{stage: \"keep\", agent: {prompt: \"\`sh -e $OUT/script\`\"},
        boundary: {grants: [$(grant "$WS" write), $(grant "$OUT" write), $(grant "$ROOT/out" read)]}} * (${2:-{\}})" \
        >"$ROOT/answer" 2>"$ROOT/log" || { set -- $?; cat "$ROOT/log" >&2; return "$1"; }
}

# follows SCRIPT [STAGE [RUN]]: continues the last run, or that one.
follows() {
    works "$1" "{stage: \"${2:-keep}\", agent: {prompt: \"Go on.\", continues: \"${3:-$(field .run_id)}\"}}"
}

# c_project: `make` builds NAME.o from NAME.c and common.h, and notes each in $OUT/built.
c_project() {
    printf 'all: one.o two.o\n%%.o: %%.c common.h\n\tcat $^ >$@; echo $@ >>%s/built\n' "$OUT" >Makefile
    echo old | tee one.c two.c >common.h
    git add . && git commit -qm project
}

# rebuilds NAMES: a follow-up's `make` builds just those.
rebuilds() {
    : >"$OUT/built"
    follows make
    same "$(xargs <"$OUT/built")" "$1"
}

@test "a follow-up merges the host's later edits, and leaves the earlier run as it was" {
    mkdir old && echo old | tee old/file >gone
    works 'sed -i s/1/first/ list; rm -r old gone; echo first >new'
    first=$(field .run_id) folder=$(run_folder) before=$(tree "$(run_folder)")
    sed -i s/9/host/ list && echo host >old/added && chmod 600 list
    follows 'stat -c %a list >mode'
    same "$(patch_paths)" 'gone list mode new old/file'
    follows 'sed -i s/5/second/ list; stat -c %a list >mode' apply "$first"
    same "$(xargs <list) $(cat old/* mode | xargs)" 'first 2 3 4 second 6 7 8 host host 600'
    same "$(tree "$folder")" "$before"
}

@test "a conflict reaches the follow-up as markers, which never land" {
    works 'sed -i s/5/first/ list'
    sed -i s/5/host/ list
    run -123 follows "cp list $OUT/seen" apply
    ended rejected apply_conflict
    contains "$(<"$OUT/seen")" $'in the workspace\nhost\n=======\nfirst\n>>>>>>>'
    contains "$(field .message)" "tallybox task --continue --run $(field '.run_id[-8:]') 'Resolve the conflict in list.'"
    run -1 tallybox apply --force
    run -123 follows true apply
    follows "sed -i '/^[<=>]/d' list" apply
    same "$(xargs <list)" '1 2 3 4 host first 6 7 8 9'
}

@test "a run that ended in a conflict can be continued, and its merged files stay merged" {
    cp list other
    start works "sed -i s/5/first/ list other; touch $OUT/ready; until test -e $OUT/go; do sleep 0.02; done" \
        '{stage: "apply"}'
    eventually test -e "$OUT/ready"
    sed -i s/5/host/ list && sed -i s/9/host/ other && touch "$OUT/go"
    finishes 123
    contains "$(field .message)" 'tallybox task --continue'
    follows "sed -i '/^[<=>]/d' list" apply
    same "$(cat list other | xargs)" '1 2 3 4 host first 6 7 8 9 1 2 3 4 first 6 7 8 host'
}

@test "where markers cannot show a conflict, the host's version stands and the agent's lies beside it" {
    mkdir folder && printf 'old\0' | tee binary deleted edited folder/file >replaced
    works 'printf "run\0" | tee binary deleted folder/file >replaced; rm edited'
    printf 'host\0' | tee binary >edited
    rm -r deleted folder replaced && mkdir replaced && echo host | tee folder >replaced/file
    before=$(tree)
    run -123 follows true apply
    same "$(patch_paths)" "$(echo {binary,deleted}.tallybox-conflict {folder.tallybox-conflict/file,replaced.tallybox-conflict})"
    contains "$(<"$ROOT/log")" "your edit of edited conflicts"
    follows 'rm -r ./*.tallybox-conflict' apply
    same "$(tree)" "$before"
}

@test "what has landed is the host's to edit, and what was reversed or left out is in the follow-up" {
    works 'sed -i s/5/first/ list; echo first | tee one two >three'
    first=$(field .run_id)
    tallybox apply --exclude two "$first"
    sed -i s/first/host/ list && rm one
    follows true keep "$first"
    same "$(patch_paths)" two

    works 'sed -i s/1/first/ list'
    first=$(field .run_id)
    tallybox apply "$first"
    tallybox apply --reverse "$first"
    follows true keep "$first"
    same "$(patch_paths)" list
    tallybox apply "$first"
    sed -i s/first/1/ list
    follows true keep "$first"
    same "$(patch_paths)" ''
}

@test "a follow-up builds nothing again, whether the earlier runs have landed or not" {
    c_project
    works 'echo new >one.c; make'
    rebuilds ''
    tallybox apply
    rebuilds ''
    rebuilds ''
    same "$(patch_paths)" ''
}

@test "a source that the host edited before the run built is newer than its object, also a run later" {
    c_project
    start works "touch $OUT/ready; until test -e $OUT/go; do sleep 0.02; done; sleep 0.02; make"
    eventually test -e "$OUT/ready"
    echo host >two.c && touch "$OUT/go"
    finishes 0
    follows true
    rebuilds two.o
    rebuilds ''
}

@test "an object that the host built is older than the run's source" {
    c_project
    works 'echo new >one.c'
    make
    rebuilds one.o
}

@test "a protected file that the host edited is not taken for the run's" {
    echo old >locked
    works 'touch built.o'
    echo host >locked && touch -d yesterday locked
    start works "touch $OUT/ready; until test -e $OUT/go; do sleep 0.02; done" \
        "{boundary: {protect: [\"locked\"]}, agent: {prompt: \"Go on.\", continues: \"$(field .run_id)\"}}"
    eventually test -e "$OUT/ready"
    echo again >locked && touch "$OUT/go"
    finishes 0
    same "$(patch_paths)|$(left_out)" '|built.o:ignored'
}

@test "only the newest runs keep their ignored files, and a follow-up of an older one says so" {
    works 'touch first.o first'
    first=$(field .run_id)
    for _ in 1 2 3 4 5; do staged 'touch other.o' 2>/dev/null; done
    follows 'ls first* >seen' apply "$first"
    contains "$(<"$ROOT/log")" "the ignored files of run ${first##*-} have made way"
    same "$(<seen)" first
}

@test "a follow-up that saved nothing stands for the run that it continued" {
    works 'touch first'
    follows true
    rm -r "$(run_folder)"/{follow-up,changes.patch}
    follows 'touch second'
    same "$(patch_paths)" 'first second'
    rm -r "$(run_folder)/follow-up"
    run -125 follows true
    contains "$(<"$ROOT/log")" 'are gone from'
}

@test "a repository that the agent made is kept, and is there in the follow-up" {
    works 'git init -q inner; git -C inner -c user.name=A -c user.email=a@b commit -q --allow-empty -m made'
    follows 'git -C inner log --format=%s >seen' apply
    same "$(<seen) $(git -C "$(run_folder)/repositories/inner" log --format=%s)" 'made made'
}

@test "an edit between two rounds is merged, and the second round's files replace the first's" {
    echo "echo waiting; until test -e $ROOT/out/go; do sleep 0.02; done; test -e second" >"$OUT/check"
    start works "if test -e first.o; then grep -q host list; mv first.o second.o; rm first; touch second
        else sed -i s/1/first/ list; touch first.o first; fi" \
        "{stage: \"apply\", accept: {command: [\"sh\", \"$OUT/check\"], rounds: 2}}"
    eventually grep -qrs waiting "$HOME/.local/state/tallybox/runs" --include accept.stdout
    sed -i s/9/host/ list && touch "$ROOT/out/go"
    finishes 0
    same "$(xargs <list)|$(patch_paths)|$(ls "$(run_folder)/ignored")" 'first 2 3 4 5 6 7 8 host|list second|second.o'
    [[ ! -e $(run_folder)/next-round ]]
    same "$(field .stage.merged)" '[{"path":"list"}]'
}

@test "the commit of a second round is checked, and saved once" {
    works 'test -e one && name=two || name=one; touch $name; git add $name; git commit -qm $name' \
        '{stage: "apply", accept: {command: ["test", "-e", "two"], on: "commit", rounds: 2}}'
    same "$(field '[(.rounds | length), (.git.repositories | length)]')" '[2,1]'
    same "$(grep -c 'saved the git work' "$ROOT/log")" 1
    tallybox apply --commit
    same "$(git log --format=%s | xargs)" 'two one start'
}

@test "a follow-up goes on from the earlier commits, unless the host has made others" {
    works 'git switch -qc fix; touch one; git add one; git commit -qm one'
    first=$(field .run_id)
    follows 'test -z "$(git status --porcelain)"; touch two; git add two; git commit -qm two'
    follows true
    tallybox apply --commit
    same "$(git log --format=%s | xargs) $(git branch --show-current) $(git status --porcelain)" 'two one start fix '

    git switch -q main && commit other
    follows 'git status --porcelain >status' apply "$first"
    contains "$(<"$ROOT/log")" "uncommitted: the host has made other commits since"
    contains "$(<status)" '?? one'
}

@test "a backup of the host's ignored file stays out of every follow-up's patch" {
    echo secret >private.o
    works 'sed -i.bak s/secret/other/ private.o; touch first'
    for _ in 1 2; do
        follows 'test -e private.o.bak'
        same "$(patch_paths)|$(left_out)" 'first|private.o:ignored private.o.bak:ignored'
    done
}

@test "a follow-up goes on from the files that version 0.2 kept" {
    touch gone
    works true
    rm -r "$(run_folder)/follow-up"
    tar -C "$(run_folder)" -xf "$TESTS/samples/0.2/staged/follow-up.tar.gz"
    sed -i s/9/host/ list
    follows 'ls built.o >seen' apply
    same "$(patch_paths)|$(cat list seen | xargs)" 'gone list new seen|first 2 3 4 5 6 7 8 host built.o'
}

@test "SIGKILL in the second round leaves the first round's patch and files" {
    echo "test ! -e first || { touch $OUT/ready; sleep 60; }; touch first first.o" >"$OUT/script"
    agent_contract "{accept: {command: [\"false\"], rounds: 2}, agent: {prompt: \"\`sh $OUT/script\`\"},
        boundary: {grants: [$(grant "$WS" write), $(grant "$OUT" write)]}}"
    start tallybox run "$ROOT/contract.json"
    eventually test -e "$OUT/ready"
    kill -KILL "$(xargs <"/proc/$PID/task/$PID/children")"
    finishes 123
    folder=$(dirname "$(find "$HOME" -name changes.patch)")
    contains "$(<"$folder/changes.patch")" 'b/first'
    [[ -e $folder/ignored/first.o && -e $folder/follow-up/upper/first ]]
}

@test "a workspace that is too large to copy merges too" {
    too_large data/set && seq 9 >data/list
    works 'sed -i s/1/first/ list data/list'
    sed -i s/9/host/ list data/list
    follows 'test -e data/set' apply
    same "$(field .stage.method) $(sort -u <(xargs <list) <(xargs <data/list))" 'overlay first 2 3 4 5 6 7 8 host'
}

@test "an edit just before the check with its own files as they were has both checks repeated" {
    echo true >test_it.sh
    start works 'sed -i s/1/first/ list; echo : >test_it.sh' "{stage: \"apply\", accept: {command: [\"sh\", \"-c\",
        \"echo waiting; until test -e $ROOT/out/go; do sleep 0.02; done; sh test_it.sh\"]}}"
    eventually grep -qrs waiting "$HOME/.local/state/tallybox/runs" --include accept.stdout
    sed -i s/9/host/ list && touch "$ROOT/out/go"
    finishes 0
    contains "$(<"$ROOT/log")" 'with its own files as they were'
    same "$(xargs <list)" 'first 2 3 4 5 6 7 8 host'
}

@test "a follow-up with a set-up merges the host's edit, and keeps what the run added to the layer" {
    setup='setup: {command: ["sh", "-c", "mkdir lib.o; touch lib.o/base"]}'
    works 'sed -i s/1/first/ list; touch lib.o/added' "{$setup}"
    [[ $(<"$ROOT/log") != *'apply --ignored'* ]]
    sed -i s/9/host/ list
    works 'ls lib.o >seen' "{$setup, stage: \"apply\", agent: {prompt: \"Go on.\", continues: \"$(field .run_id)\"}}"
    same "$(cat list seen | xargs)" 'first 2 3 4 5 6 7 8 host added base'
}

@test "a follow-up that denies what the earlier run wrote is refused, and does not drop it" {
    works 'echo 10 >>list'
    run works true "{boundary: {deny: [\"list\"]}, agent: {continues: \"$(field .run_id)\"}}"
    refused boundary_denied 'has unlanded work in list'
}

@test "landing a run and then its follow-up names the way to have both" {
    works 'echo 10 >>list'
    local first
    first=$(field .run_id)
    follows 'echo 11 >>list'
    tallybox apply "$first"
    run -1 tallybox apply "$RECEIPT"
    contains "$output" "tallybox apply --reverse ${first##*-}"
    tallybox apply --reverse "$first"
    tallybox apply "$RECEIPT"
    same "$(<list)" "$(seq 11)"
}

@test "a direct follow-up goes on from the commits of a direct run" {
    works 'touch one; git add one; git -c user.name=A -c user.email=a@example.invalid commit -qm One' '{stage: "off"}'
    same "$(git log -1 --format=%s)" start
    follows "git log -1 --format=%s >$OUT/seen; git status --short >>$OUT/seen" off
    same "$(<"$OUT/seen")" One
}
