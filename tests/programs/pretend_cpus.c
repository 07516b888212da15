/* Preloaded into jitagent, this plays a machine whose online CPUs are listed in the file
 * $ONLINE_CPUS. The events of those that this machine lacks never fire. */
#include "common/basics.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <linux/bpf.h>
#include <linux/perf_event.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

int open(const char *path, int flags, ...)
{
    va_list arguments;
    va_start(arguments, flags);
    mode_t mode = va_arg(arguments, mode_t);
    va_end(arguments);
    const char *list = getenv("ONLINE_CPUS");
    if (list && (strcmp(path, "/sys/devices/system/cpu/online") == 0 || strstr(path, "/cpuset.")))
        path = list;
    return openat(AT_FDCWD, path, flags, mode);
}

long syscall(long number, ...)
{
    long (*real)(long, ...) = (long (*)(long, ...))dlsym(RTLD_NEXT, "syscall");
    long words[6];
    va_list arguments;
    va_start(arguments, number);
    for (size_t i = 0; i < COUNT_OF(words); i++)
        words[i] = va_arg(arguments, long);
    va_end(arguments);
    int cpus = (int)sysconf(_SC_NPROCESSORS_CONF);
    if (number == SYS_perf_event_open && (int)words[2] >= cpus) {
        struct perf_event_attr *event = (struct perf_event_attr *)words[0];
        event->mmap = event->mmap2 = event->comm = event->task = event->build_id = 0;
        if (event->config == PERF_COUNT_SW_CPU_CLOCK)
            event->config = PERF_COUNT_SW_DUMMY;
        words[2] = 0;
    }
    /* So they have no place in the kernel's maps of events, either. */
    const union bpf_attr *request = (const union bpf_attr *)words[1];
    if (number == SYS_bpf && (int)words[0] == BPF_MAP_UPDATE_ELEM &&
        *(const int *)(uintptr_t)request->key >= cpus)
        return 0;
    return real(number, words[0], words[1], words[2], words[3], words[4], words[5]);
}
