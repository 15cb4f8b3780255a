# An installation whose worker is tests/worker/rogue.c.
# shellcheck shell=bash disable=SC2034

install_rogue() {
    cp -r "$TALLYBOX_PREFIX" "$ROOT/prefix"
    cp "$TALLYBOX_PREFIX/../../tests/rogue-worker.so" "$ROOT/prefix/libexec/tallybox/tallybox-worker.so"
    PATH=$ROOT/prefix/bin:$PATH
    KEY=$HOME/.config/tallybox/key
}

# worker_can 'VERB:WHAT...' RUN_ARGS...: those of the attempts that work.
worker_can() {
    GIT_ROGUE_TRY=$1 box "${@:2}" >/dev/null 2>"$ROOT/stderr" || { cat "$ROOT/stderr" >&2 && return 1; }
    sed -n 's/^tallybox: can //p' "$ROOT/stderr" | xargs
}
