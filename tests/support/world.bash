# Hosts beyond the loopback, for clients that use no proxy. Load it after network.bash.
# shellcheck shell=bash disable=SC2034,SC2154,SC2016

# world_start [HOSTS_LINE...]: makes a network of its own that has 192.0.2.7, 192.0.2.8 and
# 2001:db8::7. Its name server gives 192.0.2.7 for any name, and lists the names in $ROOT/asked.
# From here on, tallybox, origin_start and `in_world COMMAND...` run there.
world_start() {
    local folder=$ROOT/world program
    mkdir "$folder"
    printf '%s\n' '127.0.0.1 localhost' "$@" >"$folder/hosts"
    echo 'nameserver 127.0.0.1' >"$folder/resolv.conf"
    echo 'hosts: files dns' >"$folder/nsswitch.conf"
    start unshare --map-current-user --keep-caps --mount --net sh -ec '
        PATH=$PATH:/usr/sbin:/sbin
        ip link set lo up
        for address in 192.0.2.7 192.0.2.8 2001:db8::7; do ip address add $address dev lo; done
        for file in hosts resolv.conf nsswitch.conf; do mount --bind "$0/$file" "/etc/$file"; done
        exec python3 -B "$1/support/mocks/names.py" 192.0.2.7 "$2/asked"' "$folder" "$TESTS" "$ROOT"
    disown "$PID"
    eventually test -e "$ROOT/asked"
    cat >"$folder/in_world" <<END
#!/bin/sh
exec nsenter --target $PID --user --net --mount --preserve-credentials env --chdir "\$PWD" "\$@"
END
    for program in "$TALLYBOX_PREFIX/bin/tallybox" /usr/bin/python3; do
        printf '#!/bin/sh\nexec in_world %s "$@"\n' "$program" >"$folder/${program##*/}"
    done
    chmod +x "$folder"/{in_world,tallybox,python3}
    PATH=$folder:$PATH
}

# far_site_start [FLAGS...]: an origin at 192.0.2.7. Sets SITE to site.test:PORT.
far_site_start() {
    origin_start --address 192.0.2.7 "$@"
    SITE=site.test:$ORIGIN_PORT
}

# direct BOX_FLAGS... -- COMMAND...: `box`, with no proxy variable for the command.
direct() {
    local flags=()
    while [[ $1 != -- ]]; do
        flags+=("$1")
        shift
    done
    box --env PATH=/usr/bin:/bin "${flags[@]}" -- env -u http_proxy -u HTTP_PROXY -u https_proxy -u HTTPS_PROXY "${@:2}"
}

# The receipt's `network`, as DESTINATION:ALLOWED words.
destinations() {
    field '[.network[] | "\(.destination):\(.allowed)"] | join(" ")'
}
