/* Lets a library that is built with a new glibc load with 2.17, the oldest that .NET 8 runs on,
 * and with musl. A program does not start if a preloaded library has a symbol that it lacks.
 * The build includes this in front of every source that goes into a profiled process. */
#ifndef AGENT_HOST_OLD_GLIBC_H
#define AGENT_HOST_OLD_GLIBC_H

#undef _FORTIFY_SOURCE /* musl has none of its functions */

#include "agent/arch/arch.h"

#include <fcntl.h>
#include <pthread.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#ifdef __GLIBC__

/* These became functions only in 2.30 and 2.33. With 64 bits the kernel's structure is glibc's. */
#define gettid() ((pid_t)syscall(SYS_gettid))
#define fstat(descriptor, status) ((int)syscall(SYS_fstat, descriptor, status))
#define fstatat(directory, path, status, flags)                                                    \
    ((int)syscall(SYS_newfstatat, directory, path, status, flags))
#define stat(path, status) fstatat(AT_FDCWD, path, status, 0)
#define lstat(path, status) fstatat(AT_FDCWD, path, status, AT_SYMLINK_NOFOLLOW)

/* A weak reference does not make a library depend on glibc's loader by name. */
__asm__(".weak __tls_get_addr");

/* glibc links a pthread_atfork into each library, and that calls a function which musl lacks. */
typedef void fork_handler(void);
int glibc_atfork(fork_handler *, fork_handler *, fork_handler *,
                 void *) __asm__("__register_atfork") __attribute__((weak));
__asm__(".weak pthread_atfork\n.symver pthread_atfork,pthread_atfork@");
#define pthread_atfork(prepare, parent, child)                                                     \
    (glibc_atfork ? glibc_atfork(prepare, parent, child, 0)                                        \
                  : pthread_atfork(prepare, parent, child))

#if __GLIBC_PREREQ(2, 34)

/* These moved into libc from libdl and libpthread, and got a new version for it. Every runtime
 * loads those two, but a shell need not, and the agent is preloaded there as well. So the
 * references are weak, and code that runs in any process asks `libc_can_load_libraries` first.
 * They name no version, because an old loader would insist on finding that in libc itself. */
#define MOVED(name) __asm__(".weak " #name "\n.symver " #name "," #name "@")
MOVED(dladdr);
MOVED(dladdr1);
MOVED(dlclose);
MOVED(dlerror);
MOVED(dlinfo);
MOVED(dlopen);
MOVED(dlsym);
MOVED(dlvsym);
MOVED(pthread_attr_getstack);
MOVED(pthread_attr_getstacksize);
MOVED(pthread_attr_setstacksize);
MOVED(pthread_condattr_setclock);
MOVED(pthread_create);
MOVED(pthread_detach);
MOVED(pthread_getattr_np);
MOVED(pthread_getcpuclockid);
MOVED(pthread_getname_np);
MOVED(pthread_getspecific);
MOVED(pthread_join);
MOVED(pthread_key_create);
MOVED(pthread_mutex_timedlock);
MOVED(pthread_mutex_trylock);
MOVED(pthread_once);
MOVED(pthread_rwlock_rdlock);
MOVED(pthread_rwlock_unlock);
MOVED(pthread_rwlock_wrlock);
MOVED(pthread_setname_np);
MOVED(pthread_setspecific);
MOVED(pthread_sigmask);
MOVED(pthread_timedjoin_np);
MOVED(sem_init);
MOVED(sem_post);
MOVED(sem_timedwait);
MOVED(sem_trywait);
MOVED(sem_wait);
#undef MOVED

/* From 2.38 the headers choose variants that also read "0b101", which nothing here needs. */
#define RENAMED(name) __asm__(".symver __isoc23_" #name "," #name "@" ARCH_FIRST_GLIBC)
RENAMED(sscanf);
RENAMED(strtol);
RENAMED(strtoll);
RENAMED(strtoul);
RENAMED(strtoull);
#undef RENAMED

#endif
#endif
#endif
