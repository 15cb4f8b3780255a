#!/usr/bin/env bats
# The client is a program of its own, behind the `tallybox` command and away from the private key.
# shellcheck disable=SC2154

load ../support/common

# key_openers STATUS ARGS...: the names of the programs that open a private key during that command.
key_openers() {
    local status=0
    strace -f -y -Y -o "$OUT/trace" -e trace=/^open tallybox "${@:2}" </dev/null >/dev/null || status=$?
    same "$2 $status" "$2 $1" || return
    grep -q '^[0-9]*<tallybox-client>' "$OUT/trace" || return
    # A launcher that supervises hides its memory, and so its paths, from strace. The client must not.
    ! grep '^[0-9]*<tallybox-client> open.*, 0x[0-9a-f]*, O_' "$OUT/trace" >&2 || return
    # A descriptor opened with O_PATH cannot be read.
    sed -n '/O_PATH/d; s|^[0-9]*<\([^>]*\)>.*/tallybox/key[">].*|\1|p' "$OUT/trace" | sort -u | xargs
}

# each_command_opens EXPECTED: for the commands that check a signature. The others expect none.
each_command_opens() {
    local row words openers
    for row in "0 $1 verify $RECEIPT" "0 $1 show" "0 $1 diff" "0 $1 apply" "0 $1 apply --reverse" \
        '0 - list' '0 - init' '0 - why .' "1 - why $HOME/.config/tallybox/key" '0 - --help' \
        '0 - run --help' '0 - prune --older-than 1' '0 - task x --print' '0 - doctor' \
        '125 - task x --model none'; do
        read -ra words <<<"$row"
        openers=$(key_openers "${words[0]}" "${words[@]:2}")
        same "${words[*]:2}: ${openers:--}" "${words[*]:2}: ${words[1]}"
    done
}

staged_run_and_agent() {
    box --stage keep -- touch new
    mkdir "$OUT/bin"
    ln -s /bin/true "$OUT/bin/claude"
    export ANTHROPIC_API_KEY=made-up PATH=$OUT/bin:$PATH
}

@test "no command of the client opens the private key" {
    staged_run_and_agent
    each_command_opens -
}

@test "where the public key's file is missing, the launcher alone opens the private key" {
    staged_run_and_agent
    mv "$HOME/.config/tallybox/key.pub" "$OUT"
    each_command_opens tallybox
    contains "$(tallybox show)" "your own key"
    same "$(tallybox keygen --public "$HOME/.config/tallybox/key")" "$(<"$OUT/key.pub")"
    same "$(ls "$HOME/.config/tallybox")" key
    echo damaged >"$HOME/.config/tallybox/key"
    run -2 tallybox verify "$RECEIPT"
    contains "$output" "tallybox: cannot use the signing key $HOME/.config/tallybox/key: it holds no"
}

@test "the client links nothing that signs or supervises, and the launcher prints no help" {
    client=$(find "$TALLYBOX_PREFIX" -name tallybox-client)
    for name in signing_key_load signing_key_public envelope_seal nettle_ed25519_sha512_sign supervise; do
        nm "$TALLYBOX_PREFIX/bin/tallybox" | grep -qw "$name"
        same "$(nm "$client" | grep -w "$name")" ""
    done
    grep -q 'Usage:' "$client"
    run -1 grep -q 'Usage:' "$TALLYBOX_PREFIX/bin/tallybox"
}

@test "the two programs find each other in a moved prefix, through symlinks, and with no HOME" {
    cp -r "$TALLYBOX_PREFIX" "$OUT/a prefix"
    mv "$OUT/a prefix/libexec" "$OUT/elsewhere"
    ln -s "$OUT/elsewhere" "$OUT/a prefix/libexec"
    ln -s "$OUT/a prefix/bin/tallybox" "$OUT/link"
    "$OUT/link" doctor
    contains "$(env -i "$OUT/link" --help)" Usage:
    same "$(find "$HOME" -type f)" ""

    run -2 "$OUT/elsewhere/tallybox/tallybox-client" list
    contains "$output" "not by hand"
    rm "$OUT/elsewhere/tallybox/tallybox-client"
    "$OUT/link" run -- true
    run -125 "$OUT/link" list
    contains "$output" "tallybox-client: No such file or directory"
}

@test "a run cannot replace the client, whatever is granted" {
    cp -r "$TALLYBOX_PREFIX" prefix
    prefix/bin/tallybox run -- sh -c '! rm prefix/libexec/tallybox/tallybox-client'
    [ -x prefix/libexec/tallybox/tallybox-client ]
}
