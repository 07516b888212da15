/* Lets a library that is built with a new glibc load with 2.17, the oldest that .NET 8 runs on.
 * The build includes this in front of every source that goes into a profiled process. */
#ifndef PACKAGING_OLD_GLIBC_H
#define PACKAGING_OLD_GLIBC_H

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#if defined(__GLIBC__) && defined(__x86_64__)

/* These became functions only in 2.30 and 2.33. On x86-64 the kernel's structure is glibc's. */
#define gettid() ((pid_t)syscall(SYS_gettid))
#define fstat(descriptor, status) ((int)syscall(SYS_fstat, descriptor, status))
#define fstatat(directory, path, status, flags)                                                    \
    ((int)syscall(SYS_newfstatat, directory, path, status, flags))
#define stat(path, status) fstatat(AT_FDCWD, path, status, 0)
#define lstat(path, status) fstatat(AT_FDCWD, path, status, AT_SYMLINK_NOFOLLOW)

#if __GLIBC_PREREQ(2, 34)

/* These moved into libc from libdl and libpthread, and got a new version for it. Every runtime
 * loads those two, but a shell need not, and the agent is preloaded there as well. So the
 * references are weak, and code that runs in any process asks `libc_can_load_libraries` first. */
#define MOVED(name, version) __asm__(".weak " #name "\n.symver " #name "," #name "@GLIBC_" version)
MOVED(dladdr, "2.2.5");
MOVED(dladdr1, "2.3.3");
MOVED(dlclose, "2.2.5");
MOVED(dlerror, "2.2.5");
MOVED(dlinfo, "2.3.3");
MOVED(dlopen, "2.2.5");
MOVED(dlsym, "2.2.5");
MOVED(dlvsym, "2.2.5");
MOVED(pthread_attr_getstack, "2.2.5");
MOVED(pthread_attr_setstacksize, "2.2.5");
MOVED(pthread_condattr_setclock, "2.3.3");
MOVED(pthread_create, "2.2.5");
MOVED(pthread_detach, "2.2.5");
MOVED(pthread_getattr_np, "2.2.5");
MOVED(pthread_getname_np, "2.12");
MOVED(pthread_getspecific, "2.2.5");
MOVED(pthread_join, "2.2.5");
MOVED(pthread_key_create, "2.2.5");
MOVED(pthread_mutex_timedlock, "2.2.5");
MOVED(pthread_mutex_trylock, "2.2.5");
MOVED(pthread_once, "2.2.5");
MOVED(pthread_rwlock_rdlock, "2.2.5");
MOVED(pthread_rwlock_unlock, "2.2.5");
MOVED(pthread_rwlock_wrlock, "2.2.5");
MOVED(pthread_setname_np, "2.12");
MOVED(pthread_setspecific, "2.2.5");
MOVED(pthread_sigmask, "2.2.5");
MOVED(pthread_timedjoin_np, "2.3.3");
MOVED(sem_init, "2.2.5");
MOVED(sem_post, "2.2.5");
MOVED(sem_timedwait, "2.2.5");
MOVED(sem_wait, "2.2.5");
#undef MOVED

/* From 2.38 the headers choose variants that also read "0b101", which nothing here needs. */
#define RENAMED(name) __asm__(".symver __isoc23_" #name "," #name "@GLIBC_2.2.5")
RENAMED(sscanf);
RENAMED(strtol);
RENAMED(strtoll);
RENAMED(strtoul);
RENAMED(strtoull);
#undef RENAMED

#endif
#endif
#endif
