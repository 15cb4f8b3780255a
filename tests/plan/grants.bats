#!/usr/bin/env bats
# The mount plan: what grants show, and the table for absent paths.
# shellcheck disable=SC2016

load ../support/common

# with_grant GRANT SCRIPT [declared]: runs the script with that one grant.
with_grant() {
    contract '{command: ["sh", "-c", $script], boundary: {grants: [$grant]}}
        + if $declared == "" then {} else {requires: {grants: [$grant]}} end' \
        --argjson grant "$1" --arg script "$2" --arg declared "${3:-}"
    box "$ROOT/contract.json"
}

@test "by default the workspace is writable, the system is readable, and nothing else is there" {
    echo secret | tee "$OUT/file" >"$HOME/file"
    box -- sh -c 'echo made >made && cat /etc/passwd >/dev/null && ls / >/dev/null'
    same "$(<made)" made
    run ! box -- cat "$OUT/file"
    run ! box -- touch "$ROOT/beside"
    run -0 box -- sh -c 'echo "$HOME"; find ~ /tmp /dev/shm -mindepth 1; touch ~/a /tmp/a /dev/shm/a'
    same "$output" "$HOME"
    [ ! -e "$HOME/a" ]
    [ ! -e "$ROOT/beside" ]
}

@test "the read-only policy writes nothing, not even a mode or a time" {
    echo old >file
    for change in 'echo new >file' 'touch other' 'chmod 600 file' 'touch file' 'rm file'; do
        run ! box --policy read-only -- sh -c "$change"
        contains "$output" "Read-only file system"
    done
    same "$(box --policy read-only -- cat file) $(ls)" "old file"
}

@test "the most specific grant wins, in either order" {
    mkdir -p "$OUT/read/write"
    box --write "$OUT/read/write" --read "$OUT/read" --write "$OUT" -- \
        sh -c "touch $OUT/a $OUT/read/write/c && ! touch $OUT/read/b && ! mv $OUT/read $OUT/moved"
    same "$(cd "$OUT" && find . -type f | sort | xargs)" "./a ./read/write/c"
}

@test "an exact grant shows one file, takes writes in place, and names no folder" {
    echo old | tee "$OUT/one" >"$OUT/two"
    run -0 with_grant "$(grant "$OUT/one" write exact)" "ls $OUT; echo new >$OUT/one; ! touch $OUT/three 2>&-"
    same "$output $(cat "$OUT"/* | xargs)" "one new old"
    run with_grant "$(grant "$OUT" read exact)" true
    refused invalid_contract "is a folder"
}

@test "an absent exact grant that is not declared is skipped, even if its parent is gone" {
    with_grant "$(grant "$OUT/gone/file" write exact)" true
    same "$(field '.boundary | [.skipped, .prepared]')" "[[\"$OUT/gone/file\"],[]]"
    same "$(ls "$OUT")" ""
}

@test "a declared exact write is prepared, kept if written, and removed if untouched" {
    with_grant "$(grant "$OUT/report" write exact)" "test -f $OUT/report" declared
    same "$(field .boundary.prepared) $(ls "$OUT")" "[\"$OUT/report\"] "
    with_grant "$(grant "$OUT/report" write exact)" ": >$OUT/report" declared
    rm "$OUT/report"
    with_grant "$(grant "$OUT/report" write exact)" "echo done >$OUT/report" declared
    with_grant "$(grant "$OUT/report" write exact)" true declared
    same "$(<"$OUT/report") $(field .boundary.prepared)" "done []"
}

@test "what cannot be prepared or skipped is path_missing" {
    run with_grant "$(grant "$OUT/gone/report" write exact)" true declared
    refused path_missing "create $OUT/gone"
    run with_grant "$(grant "$OUT/input" read exact)" true declared
    refused path_missing "$OUT/input"
    run with_grant "$(grant "$OUT/tree" read)" true
    refused path_missing optional
    with_grant "$(grant "$OUT/tree" read | jq '.optional = true')" true
    same "$(field .boundary.skipped) $(ls "$OUT")" "[\"$OUT/tree\"] "
}

@test "a file is never prepared through a link that a run could have made" {
    ln -s "$OUT/target" report
    run with_grant "$(grant report write exact)" true declared
    refused path_escapes "$WS/report"
    same "$(ls "$OUT")" ""
}

@test "plan prints the resolved plan and changes nothing" {
    contract '{command: ["true"], boundary: {grants: [$a, $b]}, requires: {grants: [$a]}}' \
        --argjson a "$(grant ../out/a write exact)" --argjson b "$(grant "$OUT/b" read exact)"
    run -0 tallybox plan "$ROOT/contract.json"
    same "$(jq -c '[.prepared, .skipped]' <<<"$output")" "[[\"$OUT/a\"],[\"$OUT/b\"]]"
    same "$(jq -r --arg ws "$WS" '.mounts[] | select(.path == $ws) | .access' <<<"$output")" write
    same "$(find "$HOME" "$OUT" -mindepth 1)" ""
    box "$ROOT/contract.json"
    same "$(field .launch.digest)" "$(jq -r .digest <<<"$output")"
    run -125 tallybox plan --read "$OUT/absent" -- true
    same "$(jq -c '[keys, .reason, .required]' <<<"$output")" '[["message","reason","required"],"path_missing",null]'
}

@test "renames work across nested grants of equal access, and sed -i on an exact one" {
    mkdir a b && echo old | tee a/file >exact
    contract '{command: ["python3", "-c", "import os; os.rename(\"a/file\", \"b/file\"); os.system(\"sed -i s/old/new/ exact\")"],
        boundary: {grants: [{path: "b", access: "write"}, {path: "exact", access: "write", scope: "exact"}]}}'
    box "$ROOT/contract.json"
    same "$(cat b/file exact | xargs)" "old new"
}

@test "a grant that is a link works by both names, through a chain" {
    mkdir "$ROOT/other" && ln -s other/../out "$ROOT/second" && ln -s "$ROOT/second" "$ROOT/first"
    box --write "$ROOT/first" -- touch "$ROOT/first/a" "$OUT/b"
    same "$(cd "$OUT" && echo *)" "a b"
    ln -s ws "$ROOT/current"
    box --workspace "$ROOT/current" -- touch "$ROOT/current/c"
    [ -e c ]
}

@test "a link in a writable tree never widens the boundary" {
    ln -s "$OUT" planted && mkdir real && ln -s real fine
    for flag in --read --write; do
        run box "$flag" planted -- true
        refused path_escapes "$WS/planted"
    done
    run box --read "$OUT" --write planted -- true
    refused path_escapes "$WS/planted"
    run box_contract '{command: ["true"], cwd: "planted"}'
    refused path_escapes cwd
    run box_contract '{command: ["true"], links: {a: "planted"}}'
    refused path_escapes links.a
    run box_contract '{command: ["true"], requires: {grants: [{path: "planted", access: "read"}]}}'
    refused path_escapes requires
    run box --workspace planted --write "$WS" -- true
    refused path_escapes "the workspace"
    run -125 tallybox run --receipt planted/receipt -- true
    contains "$output" path_escapes
    same "$(ls "$OUT")" ""
    box --write fine --write "$OUT" --write planted -- touch fine/a planted/b
}

@test "workspaces with brackets, spaces, quotes, dollars, commas and newlines work" {
    for name in '[id]' 'a b' "it's \"x\"" '$HOME' 'a,b:c\d' $'two\nlines' '*' $'\xff'; do
        mkdir "$ROOT/$name" && cd "$ROOT/$name"
        box -- touch made
        [ -e made ]
    done
}

@test "grants appear in HOME, and a grant of the whole home moves HOME aside" {
    mkdir "$HOME/data" && echo seen >"$HOME/data/file"
    # shellcheck disable=SC2088
    same "$(box --read '~/data' -- sh -c 'cat ~/data/file; touch ~/own')" seen
    run -0 box --read "$HOME" -- sh -c "ls -A ~; touch ~/own; cat $HOME/data/file"
    same "$output" seen
    [ ! -e "$HOME/own" ]
}

@test "with everything under /tmp, a write beside a grant is an error, and /tmp is still private" {
    top=$(mktemp -d /tmp/tallybox-test.XXXXXX)
    mkdir "$top"/{home,ws,out} && touch "$top"/out/{report,other}
    HOME=$top/home run box --workspace "$top/ws" --write "$top/out/report" -- sh -c \
        'exec 2>&-; touch made ~/a /tmp/b && echo new >../out/report && ls ../out && ! touch ../out/c && ! touch ../d'
    found=$(cd "$top" && echo ws/* out/* "$(<out/report)")
    rm -r "$top"
    same "$status $output $found" "0 report ws/made out/other out/report new"
}

@test "a grant of / shows the host, with the private folders still private" {
    echo seen >"$OUT/file"
    run -0 box --read / -- sh -c "cat $OUT/file; ls -A /tmp; echo \$PPID; touch made /tmp/a ~/b; ! touch $OUT/c 2>&-"
    same "$output" $'seen\n1'
}

@test "/dev/null takes writes when the host's /dev is granted, and a private folder can be the cwd" {
    box --read /dev -- sh -c 'echo >/dev/null && touch /dev/shm/own'
    [ ! -e /dev/shm/own ]
    same "$(box_contract '{command: ["pwd"], cwd: "/tmp"}')" /tmp
}

@test "links: project is read-only, output writes the artifact, and the folder is private" {
    echo source >file
    contract '{command: ["sh", "-c", "stat -c %a .; pwd; cat project/file >output; ! touch project/x 2>&-; touch note"],
        links: {project: ".", output: $report.path}, boundary: {policy: "read-only", grants: [$report]},
        requires: {grants: [$report]}}' --argjson report "$(grant "$OUT/report" write exact)"
    run -0 box "$ROOT/contract.json"
    same "$output" $'700\n/tallybox/links'
    same "$(<"$OUT/report") $(ls) $(ls "$HOME"/.local/state/tallybox/runs/*)" "source file receipt.json"
    run box_contract '{command: ["true"], links: {other: $out}}'
    refused boundary_required "$OUT"
    same "$(field .required.grants)" "[$(grant "$OUT" read)]"
}

@test "9,900 grants start with 1,024 open files" {
    (cd "$OUT" && seq 9900 | xargs touch && touch unnamed)
    contract '{command: ["sh", "-c", "ls \($out) | wc -l"],
        boundary: {grants: [range(1; 9901) | {path: "../out/\(.)", access: "read", scope: "exact"}]}}'
    same "$(ulimit -n 1024 && box "$ROOT/contract.json")" 9900
}

@test "lock files come and go during 300 launches, and all start" {
    contract '{command: ["true"], boundary: {grants: [
        {path: "\($out)/a.lock", access: "write", scope: "exact"}, {path: "b.lock", access: "read", scope: "exact"},
        {path: "\($out)/dir/c.lock", access: "read", scope: "exact"}]}}'
    start python3 -c 'import os, sys, time
names = [sys.argv[1] + "/a.lock", "b.lock", sys.argv[1] + "/dir/c.lock"]
while True:
    os.mkdir(sys.argv[1] + "/dir")
    for name in names: open(name, "w").close()
    time.sleep(0.002)
    for name in names: os.remove(name)
    os.rmdir(sys.argv[1] + "/dir")
    time.sleep(0.001)' "$OUT"
    disown "$PID"
    seq 300 | xargs -I{} tallybox run "$ROOT/contract.json"
}

@test "for random trees and grants, a sandbox can read and write exactly what the plan says" {
    python3 "$TESTS/plan/random_plans.py" "$OUT" 60
}
