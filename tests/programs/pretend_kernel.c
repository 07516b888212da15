/* Preloaded into jitagent, this plays kernels that the test machine is not. $PRETEND has words:
 *
 *     no-bpf        bpf(2) is refused
 *     no-counters   there are no hardware counters
 *     counters      instructions read as 500 for each page fault, all other hardware events as 1
 *     turns         with that, hardware events but instructions run a quarter of the time
 *     starved       with that, they never run
 *     cycles        the clock plays cycles: 3 in a nanosecond for the caller, and 2 for others
 */
#include "common/basics.h"

#include <dlfcn.h>
#include <errno.h>
#include <linux/perf_event.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

static enum {
    REAL,
    INSTRUCTIONS,
    OTHER_HARDWARE,
    OWN_CYCLES,
    CYCLES
} roles[1024];

static bool pretends(const char *word)
{
    const char *words = getenv("PRETEND");
    return words && strstr(words, word);
}

static long refuse(int cause)
{
    errno = cause;
    return -1;
}

static uint64_t speed_of(int role)
{
    return role == OWN_CYCLES ? 3 : role == CYCLES ? 2 : 1;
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
    if (number == SYS_bpf && pretends("no-bpf"))
        return refuse(EPERM);
    struct perf_event_attr *event = (struct perf_event_attr *)words[0];
    bool is_hardware = number == SYS_perf_event_open &&
                       (event->type == PERF_TYPE_HARDWARE || event->type == PERF_TYPE_HW_CACHE ||
                        event->type == PERF_TYPE_RAW);
    if (is_hardware && pretends("no-counters"))
        return refuse(ENOENT);
    int role = REAL;
    if (is_hardware && pretends("counters")) {
        role = event->type == PERF_TYPE_HARDWARE && event->config == PERF_COUNT_HW_INSTRUCTIONS
                   ? INSTRUCTIONS
                   : OTHER_HARDWARE;
        event->type = PERF_TYPE_SOFTWARE;
        event->config = PERF_COUNT_SW_PAGE_FAULTS;
    }
    if (is_hardware && pretends("cycles")) {
        role = (pid_t)words[1] ? CYCLES : OWN_CYCLES;
        event->type = PERF_TYPE_SOFTWARE;
        event->config = PERF_COUNT_SW_CPU_CLOCK;
        event->sample_period /= speed_of(role);
    }
    long result = real(number, words[0], words[1], words[2], words[3], words[4], words[5]);
    if (number == SYS_perf_event_open && (size_t)result < COUNT_OF(roles))
        roles[result] = role;
    return result;
}

int close(int descriptor)
{
    if ((size_t)descriptor < COUNT_OF(roles))
        roles[descriptor] = REAL;
    return (int)syscall(SYS_close, descriptor);
}

ssize_t read(int descriptor, void *buffer, size_t size)
{
    ssize_t result = syscall(SYS_read, descriptor, buffer, size);
    struct {
        uint64_t count, enabled, running;
    } *reading = buffer;
    if (result > 0 && (size_t)descriptor < COUNT_OF(roles) && roles[descriptor] >= OWN_CYCLES)
        reading->count *= speed_of((int)roles[descriptor]);
    if (result != sizeof *reading || (size_t)descriptor >= COUNT_OF(roles))
        return result;
    if (roles[descriptor] == INSTRUCTIONS)
        reading->count *= 500;
    if (roles[descriptor] == OTHER_HARDWARE && (pretends("turns") || pretends("starved"))) {
        reading->count = pretends("turns") ? reading->count / 4 : 0;
        reading->running = pretends("turns") ? reading->running / 4 : 0;
    }
    return result;
}
