#!/bin/sh
# Makes BUILD/jitagent-VERSION.tar.gz: the last commit, or outside a repository the tree as it is.
set -eu
name="jitagent-$VERSION"
archive="$BUILD/$name.tar"
mkdir -p "$BUILD"
if [ -e .git ]; then
    git diff --quiet HEAD || echo "note: changes that are not committed are left out" >&2
    git archive --prefix="$name/" -o "$archive" HEAD
else
    tar -cf "$archive" --exclude="./$BUILD" --exclude=./build --exclude=./.deps \
        --exclude=node_modules --exclude=__pycache__ --exclude=.pytest_cache --exclude='*.trace' \
        --sort=name --owner=0 --group=0 --transform="s|^\.|$name|S" .
fi
gzip -9nf "$archive"
echo "$archive.gz"
