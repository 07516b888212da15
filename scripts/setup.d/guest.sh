# shellcheck shell=sh disable=SC2154 # setup.sh sets $target
# qemu, and what its guest boots: Debian's kernel and busybox, unpacked and not installed.
want_guest() {
    guest="$PWD/.deps/guest-$1"
    [ ! -d "$guest" ] || return 0
    update_package_lists
    image=$(apt-cache depends "linux-image-$1" | sed -n 's/^ *Depends: \(linux-image-.*\)/\1/p')
    echo "unpacking ${image:?Debian has no linux-image-$1 here} into $guest" >&2
    rm -rf "$guest.part"
    mkdir -p "$guest.part"
    (
        cd "$guest.part" || exit
        apt-get download -qq -o APT::Sandbox::User="$(id -un)" "$image" "busybox-static:$1"
        dpkg-deb --extract busybox-static_*.deb .
        dpkg-deb --fsys-tarfile linux-image-*.deb | tar -x --wildcards './boot/*' \
            '*/virtio*.ko*' '*/9p*.ko*' '*/fs/netfs/*' '*/fs/*cache*' '*/overlay.ko*'
        find . -name '*.ko.xz' -exec unxz {} +
        rm ./*.deb
    )
    mv "$guest.part" "$guest"
}

if [ "$target" = test-kernel ]; then
    want_packages qemu-system-x86 cpio xz-utils
    want_guest amd64
fi
