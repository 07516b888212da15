# shellcheck shell=sh disable=SC2154 # $target is setup.sh's
# Certificates for the mock stores, and OpenTelemetry's own classes to decode what they are sent.
case "$target" in
test | test-all) want_packages openssl ;;
esac
[ "$target" != test-all ] || want_conda opentelemetry opentelemetry-proto=1.45.1
