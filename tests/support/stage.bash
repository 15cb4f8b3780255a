# Staged runs. Load it after common.bash and git.bash.
# shellcheck shell=bash disable=SC2016,SC2034,SC2154

# `sh -e` goes on after "! COMMAND", whatever that gives.
NOT='not() { if "$@" 2>/dev/null; then echo "worked: $*"; exit 9; fi; }'

# staged SCRIPT [RUN_FLAGS...]: keeps its patch.
staged() {
    inside "$1" --stage keep "${@:2}"
}

# landed SCRIPT [RUN_FLAGS...]: applies its patch after a success.
landed() {
    inside "$1" --stage apply "${@:2}"
}

# external_run MODE SCRIPT [JQ_OBJECT]
external_run() {
    contract "{stage: \$mode, command: [\"sh\", \"-ec\", \$script], boundary: {kind: \"external\"}}
        * (${3:-{\}})" --arg mode "$1" --arg script "$2"
    box --external-owner test "$ROOT/contract.json"
}

# tree [FOLDER]: every name, type, mode, link and content, but git's own.
tree() {
    (cd "${1:-$WS}" && find . -name .git -prune -o -printf '%p %y %m %l\n' | sort &&
        find . -name .git -prune -o -type f -print0 | sort -z | xargs -0r sha256sum)
}

# patch_paths [RECEIPT]: on one line.
patch_paths() {
    field '[.stage.files[].path] | join(" ")' "$@"
}

left_out() {
    field '[.stage.left_out[] | "\(.path):\(.kind)"] | join(" ")'
}

run_folder() {
    dirname "$(field .stage.patch "$@")"
}

# moves: those of the host's files that the landing renames, on one line.
moves() {
    field '[.stage.moves[] | "\(.from.path)>\(.to.path)"] | join(" ")'
}

# too_large PATH: a file that takes no room, and that is too large to be copied.
too_large() {
    mkdir -p "$(dirname "$1")" && truncate -s 2G "$1"
}
