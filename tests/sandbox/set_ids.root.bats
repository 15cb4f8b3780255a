#!/usr/bin/env bats
# A run of root's leaves no file that would run as root.
# shellcheck disable=SC2016,SC2154

load ../support/common

setup() {
    common_setup
    cp "$TALLYBOX_TEST_BIN/set_ids" .
    echo '{"kind": "external"}' >../external.json
}

# Each has a filter or a first process of its own.
WAYS=('' '--observe commands' '--observe denials' '--feature debug --feature namespaces'
    '--stage apply' '--boundary ../external.json --external-owner test')

@test "root makes no file setuid or setgid and gives none a capability, by any call" {
    run -1 box -- sh -c 'cp /bin/true t; chmod 4755 t'
    for way in "${WAYS[@]}"; do
        for mode in 4755 2755; do
            # shellcheck disable=SC2086
            run -0 box $way -- ./set_ids $mode
            same "$(grep -v EPERM <<<"$output" | xargs)" "openat2 ENOSYS read ok"
            same "$(find . -type f -perm /6000)" ""
        done
    done
}

@test "root cannot get the capability to set one in a namespace of its own" {
    run ! box --feature namespaces -- unshare --map-root-user true
    run box --feature namespaces -- unshare --user --keep-caps ./set_ids 4755
    contains "$output" "setxattr EPERM"
}

@test "root can make a directory setgid, by any call" {
    mkdir shared
    for way in "${WAYS[@]}"; do
        # shellcheck disable=SC2086
        run -0 --separate-stderr box $way -- sh -c './set_ids 2775 shared; ./set_ids 2775 "$PWD/shared"'
        same "$(cut -d ' ' -f 2 <<<"$output" | uniq)" 2775
    done
    box -- sh -ec 'git init -q --shared=group repository; chmod g+s shared; chmod 750 shared
        cp -a shared copy; tar -c copy | tar -xC shared; ! chmod g+s absent 2>&- && ! chmod g+s /usr 2>&-'
    same "$(stat -c %a repository/.git/refs shared copy shared/copy | xargs)" "2775 2750 2750 2750"
}

@test "a setuid file of root's that a run rewrites is setuid no more" {
    for stage in off apply; do
        cp /bin/true t && chmod 4755 t
        box --stage $stage -- sh -c 'cat /bin/false >t'
        same "$(stat -c %a t)" 755
    done
}

@test "an ordinary user's run sets those bits as it would outside" {
    chmod 777 "$ROOT" && chown -R daemon: "$HOME" .
    run -0 setpriv --reuid daemon --regid daemon --clear-groups tallybox run -- ./set_ids 6755
    same "$(grep -v ' ok$' <<<"$output")" "setxattr EPERM"
}
