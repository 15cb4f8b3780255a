#!/usr/bin/env bats
# Root's worker keeps its access to other users' files, and has none to a key or a device.
# shellcheck disable=SC2154

load ../support/common
load ../support/rogue

@test "root's worker reads another user's file, but no key and no device, also inside a write grant" {
    install_rogue
    echo text >"$OUT/theirs"
    chmod 600 "$OUT/theirs"
    chown 12345 "$OUT/theirs"
    attempts="read:$OUT/theirs read:$KEY read:/dev/zero write:$OUT/new socket supervisor"
    same "$(worker_can "$attempts" -- true)" "read:$OUT/theirs"
    same "$(worker_can "$attempts" --write "$HOME" -- true)" "read:$OUT/theirs"
}
