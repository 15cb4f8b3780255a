# A shell in a real terminal emulator, whose screen a test can read. Load it after common.bash.
# shellcheck shell=bash disable=SC2119,SC2120,SC2154

terminal() {
    LC_ALL=C.UTF-8 tmux -S "$ROOT/tmux" -f /dev/null "$@" 3>&-
}

# open_terminal COLUMNS [ROWS]
open_terminal() {
    terminal new-session -d -x "$1" -y "${2:-40}" "PATH='$PATH' PS1='$ ' exec bash --norc --noprofile"
    eventually screen_has '^\$'
}

close_terminal() {
    [[ ! -S $ROOT/tmux ]] || terminal kill-server || true
    rm -f "$ROOT/tmux"
}

type_line() {
    terminal send-keys -l "$1"
    terminal send-keys Enter
}

# screen [FLAGS]: all rows, the scrollback's included. With -J, wrapped rows are joined.
screen() {
    terminal capture-pane -p -S - "$@"
}

screen_has() {
    screen | grep -qE -- "$1"
}

screen_lacks() {
    ! screen_has "$1"
}

# see PATTERN: waits for a row that matches.
see() {
    eventually screen_has "$1" || { screen >&2 && return 1; }
}
