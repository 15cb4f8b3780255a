#!/usr/bin/env bats
# The change record, and accept.require_changes.
# shellcheck disable=SC2016,SC2154

load ../support/common

# record SCRIPT [JQ_OBJECT]: runs it with the record on, and with more of the contract.
record() {
    contract "{record_changes: true, command: [\"bash\", \"-ec\", \$script]} + ${2:-{\}}" \
        --arg script "$1"
    box "$ROOT/contract.json"
}

listed() {
    field '[.changes.files[] | "\(.kind) \(.path)"] | join(", ")'
}

digest_of() {
    field ".changes.files[] | select(.path == \"$1\") | .sha256"
}

sha() {
    printf %s "$1" | sha256sum | cut -d ' ' -f 1
}

@test "changes are null unless they are asked for, and empty if there are none" {
    box -- touch new
    same "$(field .changes)" null
    record 'cat new; ls -R >/dev/null'
    same "$(field '.changes | [.count, .truncated, .files]')" '[0,false,[]]'
}

@test "added, modified and deleted files are listed in order, with their digests" {
    mkdir -p old/deep
    touch edited gone untouched old/deep/file
    record 'printf one >edited; mkdir -p new/deep; printf two >new/deep/file; rm -r gone old'
    same "$(listed)" 'modified edited, deleted gone, added new/deep/file, deleted old/deep/file'
    same "$(digest_of edited) $(digest_of new/deep/file)" "$(sha one) $(sha two)"
    same "$(digest_of gone) $(field .changes.count)" 'null 4'
}

@test "other write grants are listed by their whole paths, and read grants are not" {
    touch "$ROOT/exact"
    record "touch $OUT/new; echo x >$ROOT/exact; touch /tmp/private ~/private" '{boundary: {grants: [
        {path: $out, access: "write"}, {path: "\($root)/exact", access: "write", scope: "exact"}]}}'
    same "$(listed)" "modified $ROOT/exact, added $OUT/new"
}

@test "a prepared file counts as added only if it is written" {
    local needs='[{path: "\($out)/used", access: "write", scope: "exact"},
                  {path: "\($out)/unused", access: "write", scope: "exact"}]'
    record "echo x >$OUT/used" "{boundary: {grants: $needs}, requires: {grants: $needs}}"
    same "$(listed)" "added $OUT/used"
}

# bats test_tags=long
@test "an edit of the same size with its time put back is seen, run after run" {
    echo 0 >file
    for round in {1..9}; do
        touch -d 2001-01-01 file
        record "echo $round >file; touch -d 2001-01-01 file"
        same "$(listed)" 'modified file'
    done
}

@test "swapped files, swapped folders and changes of mode or kind are seen" {
    mkdir one two folder
    touch -d 2001-01-01 a b one/f two/f script file folder/f
    record 'mv a t; mv b a; mv t b; mv one t; mv two one; mv t two; chmod +x script
            rm -r file folder; mkdir file; touch file/f folder'
    same "$(listed)" "modified a, modified b, modified file, added file/f, modified folder, \
deleted folder/f, modified one/f, modified script, modified two/f"
}

@test "empty folders that come and go are listed" {
    mkdir old
    record 'rmdir old; mkdir -p new/inner'
    same "$(listed)" 'added new/inner, deleted old'
}

@test "a write through a hard link or a mapping is seen" {
    echo aaaa | tee first mapped >/dev/null
    ln first second
    record 'echo b >>second; python3 -c "
import mmap
with open(\"mapped\", \"r+b\") as file:
    view = mmap.mmap(file.fileno(), 0)
    view[0] = view[1] + 1"'
    same "$(listed)" 'modified first, modified mapped, modified second'
}

@test "on tmpfs too a write through a mapping is seen, and a read of a hole is not" {
    cd "$(mktemp -d /dev/shm/tallybox-test.XXXXXX)"
    echo aaaa >mapped && truncate -s 1T sparse
    record 'python3 -c "
import mmap
with open(\"mapped\", \"r+b\") as file, open(\"sparse\", \"r+b\") as holes:
    view = mmap.mmap(file.fileno(), 0)
    view[0] = view[1] + 1 + mmap.mmap(holes.fileno(), 0)[99999]"'
    rm -r "$PWD"
    same "$(listed)" 'modified mapped'
}

@test "FIFOs, sockets and links are listed, and neither opened nor followed" {
    echo secret >"$OUT/secret"
    mkfifo earlier
    record "mkfifo fifo; ln -s $OUT/secret file-link; ln -s / root-link; ln -s loop loop
            ln -s /dev/zero zero; python3 -c 'import socket as s; s.socket(s.AF_UNIX).bind(\"socket\")'"
    same "$(listed)" \
        'added fifo, added file-link, added loop, added root-link, added socket, added zero'
    same "$(field '[.changes.files[].sha256] | unique')" '[null]'
}

@test "a folder that becomes a link is not followed" {
    mkdir folder
    touch folder/f "$OUT/f" "$OUT/g"
    record "rm -r folder; ln -s $OUT folder"
    same "$(listed)" 'modified folder, deleted folder/f'
}

@test "sparse terabyte files are listed without being read" {
    truncate -s 1T earlier
    record 'truncate -s 1T huge; echo x >>earlier; printf x >small'
    same "$(listed)" 'modified earlier, added huge, added small'
    same "$(digest_of huge) $(digest_of small)" "null $(sha x)"
}

# bats test_tags=long
@test "many large sparse files share one budget" {
    record 'for i in {1..300}; do truncate -s 200M large-$i; done; printf x >small'
    same "$(field .changes.count) $(digest_of small)" "301 $(sha x)"
    (($(field '[.changes.files[].sha256 | values] | length') < 30))
}

@test "closed files and folders are read, and left closed" {
    mkdir -p earlier/inner
    touch earlier/inner/old earlier/inner/same
    chmod 000 earlier/inner
    record 'chmod 700 earlier/inner; rm earlier/inner/old; chmod 000 earlier/inner
            mkdir -p a/b; printf x >a/b/f; chmod 000 a/b/f a/b a'
    same "$(listed)" 'added a/b/f, deleted earlier/inner/old'
    same "$(digest_of a/b/f)" "$(sha x)"
    same "$(stat -c %a a earlier/inner | xargs)" '0 0'
    chmod 700 a
    same "$(stat -c %a a/b)" 0
}

@test "closing the workspace itself hides nothing" {
    record 'touch new; chmod 000 .'
    same "$(listed)" 'modified ., added new'
}

@test "odd names stay apart, and the receipt stays valid JSON" {
    record "touch $'\\xff' $'\\xfe' '\\xff' $'line\\nbreak' $'\\e[2J' '\"' é"
    same "$(field .changes.count)" 7
    same "$(field '[.changes.files[].path_hex | values]')" '["fe","ff"]'
    same "$(field '.changes.files | map(select(.path == "line\nbreak" or .path == "é")) | length')" 2
    tallybox verify "$RECEIPT" | iconv -f utf-8 -t utf-8 >/dev/null
}

@test "a tree deeper than PATH_MAX and the file limit is walked" {
    ulimit -n 128
    record 'python3 -c "
import os
for _ in range(3000):
    os.mkdir(\"deep\"); os.chdir(\"deep\")
open(\"f\", \"w\").write(\"x\")"'
    same "$(field '.changes.files[] | "\(.path | length) \(.sha256)"')" "15001 $(sha x)"
    record 'rm -r deep'
    same "$(field '.changes | "\(.count) \(.files[0].kind)"')" '1 deleted'
}

# bats test_tags=long
@test "a folder costs the walk a few names to open, however deep it lies" {
    python3 -c '
import os
top = os.getcwd()
for tree in "ab":
    os.chdir(top); os.mkdir(tree); os.chdir(tree)
    for _ in range(800):
        os.mkdir("left"); os.mkdir("d"); os.mkdir("right"); os.chdir("d")'
    contract '{command: ["touch", "a/\("d/" * 700)left/new"], record_changes: true}'
    strace -f -qq -s 9999 -e trace=openat,openat2 -o "$OUT/trace" \
        tallybox run --receipt "$RECEIPT" "$ROOT/contract.json"
    same "$(field .changes.count)" 1
    # 4,800 folders, walked twice.
    (($(tr -cd / <"$OUT/trace" | wc -c) < 4800 * 2 * 20))
}

# bats test_tags=long
@test "10,000 files are listed whole, and more are counted and marked as cut" {
    record 'seq 10000 | xargs touch'
    same "$(field '.changes | [.count, .truncated, (.files | length)]')" '[10000,false,10000]'
    record 'seq 10000 | xargs rm; touch one-more'
    same "$(field '.changes | [.count, .truncated, (.files | length)]')" '[10001,true,10000]'
}

@test "one edit among many folders is found" {
    mkdir -p {1..20}/{1..10}
    touch {1..20}/{1..10}/{1..15}
    record 'echo x >7/3/11'
    same "$(listed)" 'modified 7/3/11'
}

@test "tallybox's own files in the workspace are not changes" {
    RECEIPT=$WS/receipt.json
    XDG_STATE_HOME=$WS/state XDG_CONFIG_HOME=$WS/config record 'touch new'
    same "$(listed)" 'added new'
}

@test "git's own files are not changes" {
    git init -q
    record 'touch new; git add new; git -c user.name=A -c user.email=a@b.c commit -qm new'
    same "$(listed)" 'added new'
}

@test "a failed run has its record" {
    run -3 record 'touch new; exit 3'
    same "$(listed)" 'added new'
}

@test "require_changes rejects a run that changed nothing, and only such a run" {
    local accept='{accept: {require_changes: true}}'
    run -123 record 'touch /tmp/elsewhere new; rm new' "$accept"
    ended rejected no_changes
    record 'touch new' "$accept"
    record 'rm new' "$accept"
    run -3 record 'exit 3' "$accept"
    ended failed exit_status
}

@test "what the acceptance check writes does not satisfy require_changes" {
    run -123 box_contract '{command: ["true"],
        accept: {require_changes: true, command: ["touch", "new"]}}'
    ended rejected no_changes
}

@test "an external run has a record too" {
    box_contract '{boundary: {kind: "external"}, record_changes: true,
        command: ["sh", "-c", "touch new $HOME/private $TMPDIR/private"]}' --external-owner tests
    same "$(listed)" 'added new'
}
