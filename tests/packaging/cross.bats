#!/usr/bin/env bats

load ../helpers/common

@test "the source cross-compiles for aarch64, without a warning" {
    sysroot=$TALLYBOX_CACHE/sysroot/root
    cat >cross.ini <<END
[binaries]
c = ['clang', '--target=aarch64-linux-gnu', '--sysroot=$sysroot']
c_ld = 'lld'
ar = 'llvm-ar'
pkgconfig = 'pkg-config'

[properties]
sys_root = '$sysroot'
pkg_config_libdir = '$sysroot/usr/lib/aarch64-linux-gnu/pkgconfig'

[host_machine]
system = 'linux'
cpu_family = 'aarch64'
cpu = 'aarch64'
endian = 'little'
END
    meson setup build "$TESTS/.." --cross-file cross.ini -Dwerror=true -Doptimization=1
    meson install -C build --destdir "$OUT"
    for program in bin/tallybox libexec/tallybox/tallybox-net; do
        contains "$(readelf --file-header "$OUT/usr/local/$program")" AArch64
    done
}
