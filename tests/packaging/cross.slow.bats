#!/usr/bin/env bats

load ../support/common

@test "the source cross-compiles for aarch64, without a warning" {
    meson setup build "$TESTS/.." --cross-file "$TALLYBOX_CACHE/sysroot/cross.ini" -Dwerror=true \
        -Doptimization=1
    meson install -C build --destdir "$OUT"
    for program in bin/tallybox libexec/tallybox/tallybox-net; do
        contains "$(readelf --file-header "$OUT/usr/local/$program")" AArch64
    done
}
