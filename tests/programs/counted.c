/* Does known amounts of what `hist` and `stat` count. It is linked statically, so that no loader
 * adds reads of its own. The arguments are steps, done in order:
 *
 *     read SIZE TIMES   from /dev/zero as descriptor 100; SIZE -1 fails with EBADF
 *     seek OFFSET       lseek on it
 *     openat BITS       fails, with exactly these bits in the register of its first argument
 *     touch PAGES       one page fault each, in user code
 *     fill PAGES        one page fault each, in the kernel
 *     sleep MILLISECONDS
 *     wait              prints "ready" and waits for SIGUSR1
 *     time TIMES        reads of many sizes; prints the nanoseconds of CPU time for one
 *     exit STATUS
 *     fork, thread      a new one does the remaining steps, and the old one waits for it
 *     detach            the same, but the old process exits
 *     exec              the remaining steps are done after an exec
 */
#include "common/basics.h"

#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    ZEROS = 100,
};

static char buffer[4 << 20];
static sigset_t go;

static void read_zeros(int descriptor, void *into, size_t size)
{
    if (read(descriptor, into, size) != (descriptor == ZEROS ? (ssize_t)size : -1))
        abort();
}

static void fault(long pages, bool in_kernel)
{
    size_t size = (size_t)pages * (size_t)getpagesize();
    char *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    madvise(memory, size, MADV_NOHUGEPAGE);
    for (size_t at = 0; at < size; at += (size_t)getpagesize()) {
        if (in_kernel)
            read_zeros(ZEROS, memory + at, 1);
        else
            ((volatile char *)memory)[at] = 1;
    }
    munmap(memory, size);
}

static void time_reads(long times)
{
    uint64_t start = clock_now(CLOCK_THREAD_CPUTIME_ID);
    for (long i = 0; i < times; i++)
        read_zeros(ZEROS, buffer, (size_t)1 << i % 10);
    printf("%f\n", (double)(clock_now(CLOCK_THREAD_CPUTIME_ID) - start) / (double)times);
    fflush(stdout);
}

static void *do_steps(void *steps)
{
    for (char **step = steps; *step;) {
        const char *name = *step++;
        bool has_number = *step && strchr("-0123456789", **step);
        long number = has_number ? strtol(*step++, NULL, 0) : 0;
        pthread_t thread;
        int received;
        if (strcmp(name, "read") == 0) {
            for (long left = *step ? strtol(*step++, NULL, 0) : 1; left; left--)
                read_zeros(number < 0 ? ZEROS + 1 : ZEROS, buffer, (size_t)labs(number));
        } else if (strcmp(name, "seek") == 0) {
            lseek(ZEROS, number, SEEK_CUR);
        } else if (strcmp(name, "openat") == 0) {
            syscall(SYS_openat, number, "", O_RDONLY);
        } else if (strcmp(name, "touch") == 0 || strcmp(name, "fill") == 0) {
            fault(number, *name == 'f');
        } else if (strcmp(name, "sleep") == 0) {
            usleep((useconds_t)number * 1000);
        } else if (strcmp(name, "wait") == 0) {
            puts("ready");
            fflush(stdout);
            sigwait(&go, &received);
        } else if (strcmp(name, "time") == 0) {
            time_reads(number);
        } else if (strcmp(name, "exit") == 0) {
            exit((int)number);
        } else if (strcmp(name, "fork") == 0 || strcmp(name, "detach") == 0) {
            if (fork() != 0)
                exit(*name == 'f' && wait(NULL) < 0);
        } else if (strcmp(name, "thread") == 0) {
            pthread_create(&thread, NULL, do_steps, step);
            pthread_join(thread, NULL);
            break;
        } else if (strcmp(name, "exec") == 0) {
            execv("/proc/thread-self/exe", step - 1);
        } else {
            abort();
        }
    }
    return NULL;
}

int main(int count, char **arguments)
{
    sigemptyset(&go);
    sigaddset(&go, SIGUSR1);
    sigprocmask(SIG_BLOCK, &go, NULL);
    int zeros = open("/dev/zero", O_RDONLY);
    if (count < 1 || zeros < 0 || dup2(zeros, ZEROS) != ZEROS)
        return 1;
    do_steps(arguments + 1);
    return 0;
}
