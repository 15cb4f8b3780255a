# The toolchains that the tests install. Load it after common.bash.
# shellcheck shell=bash

# use_home FOLDER: the home that tools/fetch/toolchains made, with that folder first on the PATH.
use_home() {
    [[ -e $TALLYBOX_CACHE/toolchains/installed || -n ${CI:-} ]] ||
        skip "tools/fetch/toolchains has not run"
    export XDG_CONFIG_HOME=$ROOT/config XDG_STATE_HOME=$ROOT/state
    HOME=$TALLYBOX_CACHE/toolchains/home
    PATH=$(compgen -G "$HOME/$1"):$PATH
}
