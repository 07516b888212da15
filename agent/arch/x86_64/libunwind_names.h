/* Defines LIBUNWIND_LIBRARY if libunwind's header is installed. */
#ifndef AGENT_ARCH_X86_64_LIBUNWIND_NAMES_H
#define AGENT_ARCH_X86_64_LIBUNWIND_NAMES_H

#if __has_include(<libunwind-x86_64.h>)
#include <libunwind-x86_64.h>

#define LIBUNWIND_LIBRARY "libunwind-x86_64.so.8"
#define LIBUNWIND_FRAME_POINTER UNW_X86_64_RBP
#define LIBUNWIND_PC UNW_X86_64_RIP
#endif

#endif
