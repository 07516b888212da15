# shellcheck shell=sh disable=SC2154 # $target is setup.sh's
# The programs that the exports are for.
# speedscope comes with viewer.sh, and the Node that Firefox's reader needs with runtimes.sh.
if [ "$target" = test-all ]; then
    want_conda go go-nocgo
    # This is what `go tool pprof` builds when it is first used.
    if [ -x .deps/go/bin/go ] && [ ! -x .deps/go/bin/pprof ]; then
        echo "building pprof" >&2
        GOCACHE="$PWD/.deps/go/cache" GOTOOLCHAIN=local CGO_ENABLED=0 \
            .deps/go/bin/go build -o .deps/go/bin/pprof cmd/pprof
        rm -rf .deps/go/cache
    fi
    if [ ! -d .deps/firefox-profiler/node_modules/@firefox-devtools/profiler-cli ]; then
        command -v npm >/dev/null || want_packages nodejs npm
        echo "installing the Firefox Profiler's command line into .deps/firefox-profiler" >&2
        mkdir -p .deps/firefox-profiler
        npm install --prefix .deps/firefox-profiler --silent --no-audit --no-fund \
            --no-package-lock --ignore-scripts @firefox-devtools/profiler-cli@0.10.0 >&2 ||
            echo "WARNING: npm could not install it, so what needs it fails or is skipped." >&2
    fi
fi
