/* Defines LIBUNWIND_LIBRARY if libunwind's header is installed. */
#ifndef AGENT_ARCH_AARCH64_LIBUNWIND_NAMES_H
#define AGENT_ARCH_AARCH64_LIBUNWIND_NAMES_H

#if __has_include(<libunwind-aarch64.h>)
#include <libunwind-aarch64.h>

#define LIBUNWIND_LIBRARY "libunwind-aarch64.so.8"
#define LIBUNWIND_FRAME_POINTER UNW_AARCH64_X29
#define LIBUNWIND_PC UNW_AARCH64_PC /* UNW_REG_IP is the link register here */
#endif

#endif
