# shellcheck shell=sh
# Only arch/ folders include an architecture's folder or use the system's names for it.
# The public header is copied into other projects, so it stands alone.
if grep -rnE --include='*.[ch]' --exclude-dir=arch --exclude=jitagent.h \
    '#include ".*arch/[^/"]+/|X86_64|AARCH64|__x86_64__|__aarch64__|CS_ARCH_|\bREG_R[A-Z0-9]+\b' \
    agent common tools ./*-plugin*; then
    echo "the lines above know an architecture; see tools/arch/arch.h and agent/arch/arch.h" >&2
    exit 1
fi
