#!/bin/sh
# install.sh install|uninstall: called by make, with BUILD, VERSION, PREFIX and DESTDIR set.
# It installs whatever the build holds, and keeps a list of that for uninstalling.
set -eu
umask 022

case "$PREFIX" in
/*) ;;
*)
    echo "PREFIX must be an absolute path, not '$PREFIX'; for your home, use PREFIX=\$HOME/.local" >&2
    exit 2
    ;;
esac
PREFIX="${PREFIX%/}"
root="${DESTDIR:-}$PREFIX"
list="$root/share/jitagent/installed-files"
PATH="$PATH:/usr/sbin:/sbin"

# put SOURCE NAME. `install` makes a new file, so a process that has the old one mapped is unharmed.
put() {
    echo "$2" >>"$list"
    mkdir -p "$(dirname "$root/$2")"
    if [ -L "$1" ]; then
        ln -sfn "$(readlink "$1")" "$root/$2"
    elif [ "${2%%/*}" = bin ]; then
        install -m 755 "$1" "$root/$2"
    else
        install -m 644 "$1" "$root/$2"
    fi
}

remove_listed_files() {
    echo "share/jitagent/installed-files" | cat "$list" - | while IFS= read -r name; do
        rm -f "$root/$name"
        # Only folders of our own go: an empty bin or man1 may have been there before.
        folder=$(dirname "$name")
        while case "$folder" in *jitagent*) rmdir "$root/$folder" 2>/dev/null ;; *) false ;; esac do
            folder=$(dirname "$folder")
        done
    done
}

tell_loader() {
    [ -z "${DESTDIR:-}" ] || return 0
    if [ "$(id -u)" = 0 ] && is_searched; then
        ldconfig
    fi
}

is_searched() {
    ldconfig -vNX 2>/dev/null | sed -n 's|^\(/[^:]*\):.*|\1|p' | xargs -r -d '\n' realpath -m |
        grep -qxF "$(realpath -m "$PREFIX/lib")"
}

install_files() {
    if ! mkdir -p "$(dirname "$list")" 2>/dev/null || [ ! -w "$(dirname "$list")" ]; then
        echo "cannot write to $root; use sudo, or PREFIX=\$HOME/.local" >&2
        exit 1
    fi
    [ ! -f "$list" ] || remove_listed_files
    mkdir -p "$(dirname "$list")"
    for part in bin lib share; do
        [ ! -d "$BUILD/$part" ] || (cd "$BUILD" && find "$part" ! -type d)
    done | sort | while IFS= read -r name; do
        put "$BUILD/$name" "$name"
    done
    for header in agent/include/*.h; do
        put "$header" "include/${header##*/}"
    done
    for page in README.md CHANGELOG.md LICENSE docs/*.md docs/*/*.md docs/*.png \
        agent/include/*.h examples/jitagent.env examples/Dockerfile examples/kubernetes/*.yaml \
        examples/shop/*.* examples/tiny-jit/*.*; do
        put "$page" "share/doc/jitagent/$page"
    done
    put /dev/null lib/pkgconfig/jitagent.pc
    {
        printf 'prefix=%s\n' "$PREFIX" | sed 's/ /\\ /g'
        sed "s/@VERSION@/$VERSION/" scripts/packaging/jitagent.pc.in
    } >"$root/lib/pkgconfig/jitagent.pc"
    put /dev/null lib/systemd/system/jitagent.service
    escaped=$(printf '%s\n' "$PREFIX" | sed 's/%/%%/g; s/[|&]/\\&/g')
    sed "s|@PREFIX@|$escaped|" scripts/packaging/jitagent.service.in \
        >"$root/lib/systemd/system/jitagent.service"
}

if [ "$1" = install ]; then
    install_files
    tell_loader
    if [ -z "${DESTDIR:-}" ] && ! ldconfig -p 2>/dev/null | grep -qF "$PREFIX/lib/libjitagent.so"; then
        echo "note: 'jitagent record' is ready. 'mono --profile=jitagent' and a bare" \
            "LD_PRELOAD=libjitagent.so need LD_LIBRARY_PATH=$PREFIX/lib, or once:" >&2
        echo "  echo '$PREFIX/lib' | sudo tee /etc/ld.so.conf.d/jitagent.conf && sudo ldconfig" >&2
    fi
elif [ -f "$list" ]; then
    remove_listed_files
    tell_loader
else
    echo "'make install' has put nothing in $root; give the same PREFIX and DESTDIR as then" >&2
fi
