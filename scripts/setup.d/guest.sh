# shellcheck shell=sh disable=SC2154 # setup.sh sets $target
# qemu, and what its guest boots: Debian's kernel and busybox, unpacked and not installed.

# unpack_kernel FOLDER GUEST: from the two packages in FOLDER. GUEST/boot appears last.
unpack_kernel() {
    dpkg-deb --extract "$1"/busybox-static_*.deb "$2/busybox"
    rm -rf "$2/modules"
    mkdir "$2/modules"
    dpkg-deb --fsys-tarfile "$1"/linux-image-*.deb | tar -x -C "$2/modules" --wildcards './boot/*' \
        '*/virtio*.ko*' '*/9p*.ko*' '*/fs/netfs/*' '*/fs/*cache*' '*/overlay.ko*'
    find "$2/modules" -name '*.ko.xz' -exec unxz {} +
    rm "$1"/*.deb
    mv "$2/modules/boot" "$2"
}

want_guest() {
    guest="$PWD/.deps/guest-$1"
    [ ! -d "$guest/boot" ] || return 0
    update_package_lists
    image=$(apt-cache depends "linux-image-$1" | sed -n 's/^ *Depends: \(linux-image-.*\)/\1/p')
    echo "unpacking ${image:?Debian has no linux-image-$1 here} into $guest" >&2
    mkdir -p "$guest"
    (cd "$guest" && apt-get download -qq -o APT::Sandbox::User="$(id -un)" "$image" busybox-static)
    unpack_kernel "$guest" "$guest"
}

if [ "$target" = test-kernel ]; then
    case "$(uname -m)" in
    aarch64) want_packages qemu-system-arm ;;
    *) want_packages qemu-system-x86 ;;
    esac
    want_packages cpio xz-utils
    want_guest "$(dpkg --print-architecture)"
fi
