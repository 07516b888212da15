/* The one architecture that code inside a host is built for. The Makefile's ARCH names its folder.
 *
 * To port, copy the names in x86_64/ to a folder named as `uname -m` prints it:
 *   machine.h          ELF numbers, the oldest glibc, what a call and a frame look like
 *   signal_context.h   a system call and a signal's registers, for the timer sampler
 *   libunwind_names.h  libunwind's header, library and registers, for the stacks of events
 *   mono.h, coreclr.h  those runtimes' wrappers and register contexts
 *   detour.c           what detour.h declares
 *   one_call.c         what one_call.h declares
 *   hotspot.c          what hotspot.h declares
 * Then follow the list in tools/arch/arch.h. */
#ifndef AGENT_ARCH_ARCH_H
#define AGENT_ARCH_ARCH_H

#define ARCH_QUOTE(text) #text
// clang-format off
// NOLINTNEXTLINE(bugprone-macro-parentheses): the arguments are parts of a path
#define ARCH_PATH(folder, name) ARCH_QUOTE(agent/arch/folder/name)
// clang-format on

/* For #include. */
#define ARCH_HEADER(name) ARCH_PATH(JITAGENT_ARCH, name)

#include ARCH_HEADER(machine.h)

#endif
