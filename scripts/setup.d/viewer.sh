# shellcheck shell=sh disable=SC2154 # $target is setup.sh's
# A browser for the page's tests, and the npm packages that check it and that it is measured against.
case "$target" in
test-all | bench) command -v chromium >/dev/null || want_packages chromium fonts-dejavu-core ;;
esac

case "$target" in
test-all | bench | lint) needs_npm_packages=yes ;;
esac
if [ -n "${needs_npm_packages:-}" ] &&
    ! cmp -s tools/report/html/viewer/package.json .deps/viewer/installed.json; then
    command -v npm >/dev/null || want_packages nodejs npm
    echo "installing the packages of tools/report/html/viewer/package.json into .deps/viewer" >&2
    mkdir -p .deps/viewer
    cp tools/report/html/viewer/package.json .deps/viewer/
    if (cd .deps/viewer && npm install --silent --no-audit --no-fund --no-package-lock --ignore-scripts >&2); then
        cp tools/report/html/viewer/package.json .deps/viewer/installed.json
    else
        echo "WARNING: npm could not install them, so what needs them fails or is skipped." >&2
    fi
fi
