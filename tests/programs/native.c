/* Native programs with a known shape. The first argument names one, the second is its seconds. */
#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define APART __attribute__((noinline))

static volatile unsigned long sink;
static double seconds = 0.5;

static double cpu_time(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static inline __attribute__((always_inline)) unsigned long inlined_work(unsigned long x)
{
    // clang-format off
    for (int i = 0; i < 100000; i++) x = x * x * x + 1; /* the hot line */
    // clang-format on
    return x;
}

APART static void spin(void)
{
    for (double end = cpu_time() + seconds; cpu_time() < end;)
        sink = inlined_work(sink); /* the inlined call */
}

APART static void *in_thread(void *unused)
{
    spin();
    sink++;
    return unused;
}

APART static void in_child(void)
{
    spin();
    _exit(0);
}

static void run_family(void)
{
    pthread_t thread;
    pid_t child = fork();
    if (child == 0)
        in_child();
    pthread_create(&thread, NULL, in_thread, NULL);
    pthread_join(thread, NULL);
    waitpid(child, NULL, 0);
}

APART static void in_handler(int number)
{
    spin();
    sink += (unsigned long)number;
}

APART static void interrupted(void)
{
    signal(SIGUSR1, in_handler);
    raise(SIGUSR1);
    sink++;
}

APART static void read_clock(void)
{
    struct timespec now;
    for (double end = cpu_time() + seconds; cpu_time() < end;) {
        for (int i = 0; i < 10000; i++)
            clock_gettime(CLOCK_MONOTONIC, &now);
    }
}

APART static void make_system_calls(void)
{
    static char buffer[1 << 16];
    FILE *zeros = fopen("/dev/zero", "r");
    for (double end = cpu_time() + seconds; zeros && cpu_time() < end;)
        sink += (unsigned long)read(fileno(zeros), buffer, sizeof buffer);
    if (zeros)
        fclose(zeros);
}

/* Spins with its caller's frame filled with noise, and never returns through it. */
APART static void wreck_stack(void)
{
    unsigned long *words = __builtin_frame_address(0);
    for (unsigned long i = 0, noise = 1; i < 12; i++)
        words[i] = noise = noise * 6364136223846793005UL + 1442695040888963407UL;
    spin();
    _exit(0);
}

/* Runs the library's `work`, then lets a shell command change the library. */
APART static void *with_unused_buffer(void *unused)
{
    volatile char buffer[32768];
    buffer[0] = 0;
    spin();
    sink = (unsigned long)buffer[0];
    return unused;
}

/* A new thread's stack has never been touched. */
static void run_with_unused_buffer(void)
{
    pthread_t thread;
    if (pthread_create(&thread, NULL, with_unused_buffer, NULL) == 0)
        pthread_join(thread, NULL);
}

/* Like OpenSSL's bn_mul_mont, it states its frame as *(rsp + 8 + r9 * 8) + 8. */
void behind_an_array(long words, long rounds);
#ifdef __aarch64__
__asm__(".text; .balign 4; .type behind_an_array, @function; behind_an_array: .cfi_startproc\n"
        "mov x9, sp; .cfi_def_cfa_register x9\n"
        "lsl x10, x0, 3; add x11, x10, 31; and x11, x11, -16; sub sp, sp, x11\n"
        "add x11, sp, 8; str x9, [x11, x10]\n"
        ".cfi_escape 0x0f, 8, 0x8f, 8, 0x70, 0, 0x38, 0x1e, 0x22, 0x06\n"
        "1: subs x1, x1, 1; b.ne 1b\n"
        "mov sp, x9; .cfi_def_cfa sp, 0\n"
        "ret; .cfi_endproc; .size behind_an_array, . - behind_an_array");
#else
__asm__(".text; .type behind_an_array, @function; behind_an_array: .cfi_startproc\n"
        "mov %rsp, %rax; .cfi_def_cfa_register %rax\n"
        "mov %rdi, %r9; lea 16(, %r9, 8), %rdi; sub %rdi, %rsp; mov %rax, 8(%rsp, %r9, 8)\n"
        ".cfi_escape 0x0f, 10, 0x77, 8, 0x79, 0, 0x38, 0x1e, 0x22, 0x06, 0x23, 8\n"
        "1: dec %rsi; jnz 1b\n"
        "mov 8(%rsp, %r9, 8), %rsp; .cfi_def_cfa %rsp, 8\n"
        "ret; .cfi_endproc; .size behind_an_array, . - behind_an_array");
#endif

APART static void run_behind_an_array(void)
{
    for (double end = cpu_time() + seconds; cpu_time() < end;)
        behind_an_array((long)(sink++ % 100), 1000000);
}

/* On arm64, `syscall` is a leaf. */
APART static void wait_in_a_leaf(void)
{
    sink += (unsigned long)syscall(SYS_read, STDIN_FILENO, &(char){0}, 1);
}

APART static void run_until_a_line(void)
{
    puts("waiting");
    fflush(stdout);
    wait_in_a_leaf();
    sink++;
}

static int use_library(const char *path, const char *afterwards)
{
    void *library = dlopen(path, RTLD_NOW);
    void (*work)(void) = library ? (void (*)(void))dlsym(library, "work") : NULL;
    if (!work)
        return 1;
    for (double end = cpu_time() + seconds; cpu_time() < end;)
        work();
    execl("/bin/sh", "sh", "-c", afterwards, NULL);
    return 1;
}

int main(int count, char **arguments)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } programs[] = {
        {"spin", spin},
        {"family", run_family},
        {"signal", interrupted},
        {"clock", read_clock},
        {"syscalls", make_system_calls},
        {"garbage", wreck_stack},
        {"buffer", run_with_unused_buffer},
        {"array", run_behind_an_array},
        {"wait", run_until_a_line},
    };
    if (count > 2)
        seconds = strtod(arguments[2], NULL);
    if (count == 5 && strcmp(arguments[1], "library") == 0)
        return use_library(arguments[3], arguments[4]);
    for (size_t i = 0; count > 1 && i < sizeof programs / sizeof *programs; i++) {
        if (strcmp(arguments[1], programs[i].name) == 0) {
            programs[i].run();
            return 0;
        }
    }
    return 2;
}
