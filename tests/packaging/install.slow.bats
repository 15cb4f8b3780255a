#!/usr/bin/env bats
# Each way to install gives a program that does the main job once its source is gone.
# shellcheck disable=SC2154

load ../support/common
load ../support/examples
load ../support/mocks
load ../support/packaging
load ../support/project

setup() {
    common_setup
    PATH=/usr/bin:/bin
    make_repository
    cd "$ROOT" || return
}

@test "a clone installs as the README says" {
    git clone -q "file://$ROOT/repository" clone
    (cd clone && run_example README.md 'meson install')
    same "$(git -C clone status --porcelain)" ""
    rm -rf repository clone
    is_complete "$HOME/.local"
    profile_attaches_to "$HOME/.local/share/tallybox/apparmor/tallybox" "$HOME/.local/bin/tallybox"
    main_job "$HOME/.local"
}

@test "the dist tarball installs to any prefix, which can then be moved" {
    meson setup dist-build repository
    meson dist -C dist-build --no-tests
    (cd dist-build/meson-dist && sha256sum --check ./*.sha256sum)
    tar --extract --file dist-build/meson-dist/tallybox-*.tar.xz
    meson setup build tallybox-*/ --prefix "$ROOT/a prefix" --libexecdir lib
    meson install -C build
    rm -rf repository dist-build build tallybox-*/
    is_complete "a prefix"
    profile_attaches_to "a prefix/share/tallybox/apparmor/tallybox" "$ROOT/a prefix/bin/tallybox"
    mv "a prefix" "moved é"
    main_job "$ROOT/moved é"
}

@test "the Debian package installs, and a purge leaves nothing" {
    package=$(repository/packaging/build-deb)
    rm -rf repository
    # With this machine's list of packages, dpkg checks the dependencies.
    mkdir -p system/var/lib/dpkg/{info,updates}
    cp /var/lib/dpkg/status system/var/lib/dpkg
    cp /var/lib/dpkg/info/{format,*.list} system/var/lib/dpkg/info
    dpkg=(env PATH="$PATH:/usr/sbin:/sbin" dpkg --root "$ROOT/system" --log "$ROOT/dpkg.log"
        --force-not-root --force-script-chrootless --no-triggers)
    "${dpkg[@]}" --install "$package"
    is_complete system/usr
    contains "$(dpkg-deb --field "$package" Depends)" libhogweed
    profile_attaches_to system/etc/apparmor.d/tallybox /usr/bin/tallybox
    same "tallybox $(dpkg-deb --field "$package" Version)" "$(system/usr/bin/tallybox --version)"
    main_job "$ROOT/system/usr"
    "${dpkg[@]}" --purge tallybox
    same "$(find "$ROOT/system" -name '*tallybox*')" ""
}
