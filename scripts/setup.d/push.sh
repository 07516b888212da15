# shellcheck shell=sh disable=SC2154 # $target is setup.sh's
# Certificates for the mock stores, and OpenTelemetry's own classes to decode what they are sent.
case "$target" in
test | test-all) want_packages openssl ;;
esac
[ "$target" != test-all ] || want_conda opentelemetry opentelemetry-proto=1.45.1
# Pyroscope's own client, to compare requests with.
if [ "$target" = test-all ] && [ ! -d .deps/pyroscope/node_modules/@pyroscope/nodejs ]; then
    command -v npm >/dev/null || want_packages nodejs npm
    echo "installing Pyroscope's client into .deps/pyroscope" >&2
    mkdir -p .deps/pyroscope
    npm install --prefix .deps/pyroscope --silent --no-audit --no-fund --no-package-lock \
        --ignore-scripts @pyroscope/nodejs@0.6.4 >&2 ||
        echo "WARNING: npm could not install it, so what needs it fails or is skipped." >&2
fi
