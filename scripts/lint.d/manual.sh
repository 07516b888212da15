# shellcheck shell=sh
shellcheck manual/completion.bash
