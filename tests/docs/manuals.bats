#!/usr/bin/env bats
# --help is made from the program's own tables. The man pages and completions must match it.
# shellcheck disable=SC2154,SC2016

load ../support/common

SHARE=$TALLYBOX_PREFIX/share

commands() {
    tallybox --help | sed -n '/^Commands:/,/^$/s/^  \([a-z]*\) .*/\1/p'
}

# flags_of COMMAND: sorted, with --help and --help-all.
flags_of() {
    tallybox "$1" --help-all | sed -n 's/^  \(--[a-z-]*\).*/\1/p' | sort
}

# documented_flags HEADING...: those that head an entry under these headings of tallybox(1).
documented_flags() {
    local heading
    for heading; do
        sed -n "/^##* $heading\$/,/^#/{/^\*--.*/{N;/\n\t/P}}" "$TESTS/../docs/man/tallybox.1.scd"
    done | grep -o -- '--[a-z-]*' | cat - <(printf '%s\n' --help --help-all) | sort
}

# Each prints, one a line, what the real shell offers at the end of its argument.
offers_bash() {
    bash -c 'source "$0" && read -ra COMP_WORDS <<<"${1//=/ = }"
        [[ $1 != *" " ]] || COMP_WORDS+=("")
        COMP_CWORD=$((${#COMP_WORDS[@]} - 1))
        _tallybox && printf "%s\n" "${COMPREPLY[@]}"' "$SHARE/bash-completion/completions/tallybox" "$1"
}

offers_fish() {
    fish --no-config -c 'source $argv[1]; complete -C $argv[2]' \
        "$SHARE/fish/vendor_completions.d/tallybox.fish" "$1" | cut -f 1
}

offers_zsh() {
    cat >"$HOME/.zshrc" <<END
fpath=($SHARE/zsh/site-functions \$fpath)
autoload compinit && compinit -u
_insert_all() { _main_complete; compstate[insert]=all }
zle -C insert-all complete-word _insert_all
zle-line-init() { LBUFFER=\$LINE; zle insert-all; print -r -- \$BUFFER >$OUT/line; exit }
zle -N zle-line-init
END
    LINE=$1 TERM=xterm timeout 60 script -qec 'zsh -d -i' /dev/null </dev/null >/dev/null
    tr -s ' ' '\n' <"$OUT/line" | tail -n "+$(wc -w <<<"$1x")" | sed 's/=$//'
}

offers() {
    "offers_$1" "$2" | sort -u
}

completes_like_help() {
    local command
    same "$(offers "$1" 'tallybox ')" "$({ commands && offers "$1" 'tallybox ' | grep ^--; } | sort)"
    same "$(offers "$1" 'tallybox --' | xargs)" "--help --help-all --version"
    for command in $(commands); do
        same "$command: $(offers "$1" "tallybox $command --" | xargs)" \
            "$command: $(flags_of "$command" | xargs)"
    done
}

completes_values() {
    local policies lanes
    policies=$(basename -s .json "$SHARE"/tallybox/policies/*.json | grep -vx system | sort)
    lanes=$(ls "$SHARE/tallybox/policies/lanes")
    same "$({ offers "$1" 'tallybox run --policy ' && offers "$1" 'tallybox run --include '; } | sort)" \
        "$policies"
    same "$(offers "$1" 'tallybox run --agent ')" "$lanes"
    same "$(offers "$1" 'tallybox qualify ')" "$lanes"
    same "$(offers "$1" 'tallybox verify --allow-kind ' | xargs)" "bypass external"
    same "$(offers "$1" 'tallybox run -- sha256s')" sha256sum
    same "$(offers "$1" 'tallybox run --env A=b --stage=keep --allow a:1 --accept-on ' | xargs)" "commit tree"
    same "$(offers "$1" 'tallybox run --policy=re' | sed 's/^--policy=//')" read-only
    same "$(TALLYBOX_MADE_UP=1 offers "$1" 'tallybox run --env TALLYBOX_MADE')" TALLYBOX_MADE_UP
    same "$(offers "$1" 'tallybox run --stage=keep --stag' | grep -x -- --stage)" ""
    same "$(offers "$1" 'tallybox run --read . --rea' | grep -x -- --read)" --read
}

# bash leaves these to readline.
completes_paths() {
    mkdir some-directory
    touch some-file
    same "$(offers "$1" 'tallybox run --workspace some-' | tr -d /)" some-directory
    same "$(offers "$1" 'tallybox run --deny=some-f' | sed 's/^--deny=//')" some-file
    same "$(offers "$1" 'tallybox verify some-file some-' | tr -d / | xargs)" "some-directory some-file"
    same "$(offers "$1" 'tallybox run --model some-' | grep -vx some-)" ""
}

@test "--version prints the project's version" {
    version=$(sed -n "s/^project(.* version: '\([^']*\)'.*/\1/p" "$TESTS/../meson.build")
    same "$(tallybox --version)" "tallybox $version"
}

@test "every command has --help, with its usage and an example, and it changes nothing" {
    same "$(commands | xargs)" \
        "task run wrap trust init plan why verify show diff apply list prune keygen expand approve qualify doctor"
    for command in $(commands); do
        run -0 --separate-stderr tallybox "$command" --help
        same "$stderr" ""
        contains "$output" $'Usage:\n  tallybox '"$command"
        contains "${output#*Example:}" "tallybox $command"
        same "$(tallybox help "$command")" "$output"
    done
    same "$(find "$HOME" "$WS" -mindepth 1)" ""
}

@test "--help fits a screen, and names --help-all where that has more" {
    (($(tallybox --help | wc -l) < 24))
    same "$({ tallybox --help && tallybox --help-all; } | awk 'length > 80')" ""
    for command in $(commands); do
        short=$(tallybox "$command" --help) all=$(tallybox "$command" --help-all)
        same "$(tallybox --help-all "$command")" "$all"
        same "$(awk 'length > 80' <<<"$short"$'\n'"$all")" ""
        count=$(($(flags_of "$command" | wc -l) - 2))
        if (($(grep -c '^  --' <<<"$short") == count)); then
            (($(wc -l <<<"$short") <= 24))
        else
            (($(wc -l <<<"$short") <= 32))
            contains "$short" "tallybox $command --help-all    (lists all $count flags)"
        fi
    done
    contains "$(tallybox run --help)" $'Files:\n  --include'
    lacks "$(tallybox run --help)" --deny-glob
    same "$(tallybox run -- echo --help-all)" --help-all
}

@test "a mistyped command or flag gets the right one" {
    run -2 tallybox verfy
    contains "$output" 'did you mean "verify"?'
    run -2 tallybox verify --contrat x y
    contains "$output" "did you mean --contract?"
    run -2 tallybox keygen
    contains "$output" "usage: tallybox keygen PATH"
}

@test "man finds the pages from PATH, and formats them without a warning" {
    for page in tallybox tallybox-contract tallybox-receipt tallybox-events; do
        run -0 --separate-stderr env LC_ALL=C.UTF-8 MANWIDTH=80 man --warnings "$page"
        same "$stderr" ""
        contains "$output" "$page - "
    done
}

@test "tallybox(1) has each command, with exactly its flags" {
    same "$(sed -n 's/^## //p' "$TESTS/../docs/man/tallybox.1.scd")" "$(commands)"
    for command in $(commands); do
        case $command in
        plan) headings=("CONTRACT FLAGS" "LAUNCH FLAGS") ;;
        run | why | task | wrap) headings=("$command" "CONTRACT FLAGS" "LAUNCH FLAGS") ;;
        init) headings=(init "CONTRACT FLAGS") ;;
        *) headings=("$command") ;;
        esac
        same "$command: $(documented_flags "${headings[@]}" | xargs)" \
            "$command: $(flags_of "$command" | xargs)"
    done
}

@test "the format pages name every field of their schemas" {
    for format in contract receipt events; do
        python3 -B "$TESTS/docs/documented_fields.py" "$SHARE/tallybox/$format.schema.json" \
            "$TESTS/../docs/man/tallybox-$format.5.scd"
    done
}

@test "tallybox-receipt(5) and the schema list the program's reasons, each under its outcome" {
    reasons=$(sed -n 's/^ *X([A-Z_]*, "\(.*\)", \([A-Z]*\)).*/\L\2 \1/p' "$TESTS/../src/base/error.h")
    contains "$reasons" "stopped wall_limit"
    same "$(awk '/^#/ { outcome = /^## / ? $2 : "" }
        outcome && /^\*/ { gsub(/[*,]/, ""); for (i = 1; i <= NF; i++) print outcome, $i }' \
        "$TESTS/../docs/man/tallybox-receipt.5.scd" | sort)" "$(sort <<<"$reasons")"
    same "$(jq -r '.properties.reason.examples[]' "$SHARE/tallybox/receipt.schema.json" | sort)" \
        "$(cut -d ' ' -f 2 <<<"$reasons" | sort -u)"
}

@test "bash completes every command, flag and choice" {
    completes_like_help bash
    completes_values bash
    same "$(offers bash 'tallybox run --policy=re')" read-only
}

@test "zsh completes every command, flag and choice" {
    completes_like_help zsh
    completes_values zsh
    completes_paths zsh
}

@test "fish completes every command, flag and choice" {
    completes_like_help fish
    completes_values fish
    completes_paths fish
}
