# shellcheck shell=sh
black --quiet --check --diff scripts/check_includes.py
flake8 scripts/check_includes.py
scripts/check_includes.py
