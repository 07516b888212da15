#!/bin/sh
# Makes BUILD/jitagent_VERSION_ARCHITECTURE.deb from what is built. It needs no root.
set -eu
umask 022
if ! command -v dpkg-shlibdeps >/dev/null; then
    echo "a package cannot be made without dpkg-shlibdeps; install dpkg-dev" >&2
    exit 1
fi
if [ -n "${CROSS_COMPILE:-}" ]; then
    echo "a package is made on its own architecture, whose libraries it depends on" >&2
    exit 1
fi
architecture=$(dpkg --print-architecture)
package="$BUILD/jitagent_${VERSION}_$architecture.deb"
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
root="$work/debian/jitagent"

DESTDIR="$root" PREFIX=/usr scripts/packaging/install.sh install
rm "$root/usr/share/jitagent/installed-files"
mv "$root/usr/share/doc/jitagent/LICENSE" "$root/usr/share/doc/jitagent/copyright"
ln -s copyright "$root/usr/share/doc/jitagent/LICENSE"
find "$root" -type d -empty -delete
find "$root" -path '*/share/man/*' -type f -exec gzip -9n '{}' +
find "$root" -path '*/share/man/*' -type l | while IFS= read -r link; do
    ln -s "$(readlink "$link").gz" "$link.gz" && rm "$link"
done
# Symbols stay, so that a profile names the agent's own frames.
find "$root/usr" -type f \( -name '*.so' -o -path '*/bin/jitagent' \) -exec strip --strip-debug '{}' +
mkdir "$root/DEBIAN"
touch "$work/debian/control"

# The packages that these files link against. Plugins call into their runtime, hence the warnings.
packages_for() {
    (cd "$work" && dpkg-shlibdeps -O --warnings=0 --ignore-missing-info -xjitagent "$@" 2>errors) \
        >"$work/packages" || { cat "$work/errors" >&2 && exit 1; }
    sed 's/^shlibs:Depends=//' "$work/packages"
}
depends=$(packages_for "$root/usr/bin/jitagent" "$root/usr/lib/libjitagent.so")
# The other libraries are loaded only on request, and the agent does without them.
recommends=$(packages_for "$root"/usr/lib/*.so | sed 's/libc6 ([^)]*)/libunwind8/')

cat >"$root/DEBIAN/control" <<END
Package: jitagent
Version: $VERSION
Architecture: $architecture
Maintainer: ${DEBFULLNAME:-jitagent contributors} <${DEBEMAIL:-root@localhost}>
Installed-Size: $(du -sk "$root/usr" | cut -f1)
Depends: $depends
Recommends: $recommends, libcurl4, libdebuginfod1
Suggests: lttng-tools, babeltrace2, linux-perf
Section: devel
Priority: optional
Description: profiler for JIT-compiled code
 It names the frames of .NET, Mono and other JIT runtimes, and unwinds
 stacks through managed, native and kernel code.
END
echo "activate-noawait ldconfig" >"$root/DEBIAN/triggers"
(cd "$root" && find usr -type f -exec md5sum '{}' + | sort -k2 >DEBIAN/md5sums)
dpkg-deb --root-owner-group -Zgzip --build "$root" "$package" >/dev/null
echo "$package"
