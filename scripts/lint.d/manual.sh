# shellcheck shell=sh
shellcheck docs/man/completion.bash
