/* Programs that a sampling signal could harm or lose sight of. The first argument names one. Each
 * checks itself, and passes without a profiler too. */
#include "common/basics.h"

#include <alloca.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <spawn.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <threads.h>
#include <ucontext.h>
#include <unistd.h>

#define APART __attribute__((noinline))
#define CHECK(condition)                                                                           \
    ((condition) ? (void)0 : (fprintf(stderr, "line %d: %s\n", __LINE__, #condition), exit(1)))

static volatile unsigned long sink;
static char **arguments;

APART static void count(long rounds)
{
    for (long i = 0; i < rounds; i++)
        sink++;
}

APART static void spin(uint64_t milliseconds)
{
    uint64_t end = clock_now(CLOCK_THREAD_CPUTIME_ID) + milliseconds * NANOSECONDS_PER_MILLISECOND;
    while (clock_now(CLOCK_THREAD_CPUTIME_ID) < end)
        count(50000);
}

static void run_thread(void *(*routine)(void *), const pthread_attr_t *attributes)
{
    pthread_t thread;
    void *result;
    CHECK(pthread_create(&thread, attributes, routine, &result) == 0);
    CHECK(pthread_join(thread, &result) == 0 && result == &result);
}

static void *in_thread(void *argument)
{
    spin(200);
    return argument;
}

static void *in_short_thread(void *argument)
{
    spin(1);
    return argument;
}

static void short_threads(void)
{
    for (int i = 0; i < 300; i++)
        run_thread(in_short_thread, NULL);
}

static volatile sig_atomic_t received[NSIG];

static void on_signal(int number)
{
    received[number]++;
}

/* It takes every signal there is, and profiles itself at 50 Hz. */
static void own_signals(void)
{
    for (int number = 1; number < NSIG; number++) {
        struct sigaction old;
        if (sigaction(number, &(struct sigaction){.sa_handler = on_signal}, &old) == 0)
            CHECK(old.sa_handler == SIG_DFL || old.sa_handler == SIG_IGN);
    }
    setitimer(ITIMER_PROF, &(struct itimerval){{0, 20000}, {0, 20000}}, NULL);
    while (received[SIGPROF] < 15)
        count(50000);
    setitimer(ITIMER_PROF, &(struct itimerval){0}, NULL);
    CHECK(clock_now(CLOCK_THREAD_CPUTIME_ID) > 150 * NANOSECONDS_PER_MILLISECOND);
    for (int number = 1; number < NSIG; number++) {
        CHECK(number == SIGPROF || !received[number]);
        signal(number, SIG_DFL);
    }
    spin(100);
}

static void raw_reset(void)
{
    const uint64_t default_action[4] = {0};
    for (int number = 1; number < NSIG; number++)
        syscall(SYS_rt_sigaction, number, default_action, NULL, sizeof(uint64_t));
    spin(100);
}

static void blocked_signals(void)
{
    sigset_t all;
    sigset_t found;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, NULL);
    raise(SIGPROF);
    run_thread(in_thread, NULL);
    spin(200);
    sigprocmask(SIG_SETMASK, NULL, &found);
    for (int number = 1; number < NSIG; number++)
        CHECK(number == SIGKILL || number == SIGSTOP ||
              sigismember(&found, number) == sigismember(&all, number));
    CHECK(sigtimedwait(&all, NULL, &(struct timespec){0}) == SIGPROF);
    CHECK(sigtimedwait(&all, NULL, &(struct timespec){0}) < 0 && errno == EAGAIN);
}

static void sleeps(void)
{
    uint64_t end = clock_now(CLOCK_THREAD_CPUTIME_ID) + 300 * NANOSECONDS_PER_MILLISECOND;
    while (clock_now(CLOCK_THREAD_CPUTIME_ID) < end) {
        *(volatile int *)&errno = EDOM;
        count(100000);
        CHECK(*(volatile int *)&errno == EDOM);
        CHECK(nanosleep(&(struct timespec){.tv_nsec = 1000}, NULL) == 0 && poll(NULL, 0, 0) == 0);
    }
}

enum {
    TINY_SIGNAL_STACK = 16384,
#ifdef __aarch64__
    TINY_STACK = 131072 /* the least that glibc allows */
#else
    TINY_STACK = 16384
#endif
};

/* Leaves far less of the stack that was asked for than a signal needs. */
static void *fill_stack(void *argument)
{
    size_t used = align_up((uintptr_t)pthread_self(), 4096) - (uintptr_t)__builtin_frame_address(0);
    volatile char *filler = alloca(TINY_STACK - used - 512);
    filler[0] = 1;
    spin(300);
    return filler[0] ? argument : NULL;
}

static void small_stack(void)
{
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    CHECK(pthread_attr_setstacksize(&attributes, TINY_STACK) == 0);
    run_thread(fill_stack, &attributes);
    size_t size;
    CHECK(pthread_attr_getstacksize(&attributes, &size) == 0 && size == TINY_STACK);
}

/* Between two pages that cannot be touched. */
static char *make_stack(size_t size)
{
    size_t page = (size_t)getpagesize();
    char *memory =
        mmap(NULL, align_up(size, page) + 2 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(memory != MAP_FAILED && mprotect(memory + page, size, PROT_READ | PROT_WRITE) == 0);
    return memory + page;
}

static void given_stacks(void)
{
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    CHECK(pthread_attr_setstack(&attributes, make_stack(TINY_STACK), TINY_STACK) == 0);
    run_thread(fill_stack, &attributes);
    CHECK(pthread_attr_setstack(&attributes, make_stack(1 << 17), 1 << 17) == 0);
    run_thread(in_thread, &attributes);
}

static void in_handler(int number)
{
    spin(300);
    received[number]++;
}

static void handle_on_stack(void (*handler)(int), size_t size)
{
    CHECK(sigaltstack(&(stack_t){.ss_sp = make_stack(size), .ss_size = size}, NULL) == 0);
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = handler, .sa_flags = SA_ONSTACK}, NULL);
    raise(SIGUSR1);
    CHECK(received[SIGUSR1] == 1);
}

static void signal_stack(void)
{
    handle_on_stack(in_handler, 32768);
}

static void fill_signal_stack(int number)
{
    stack_t stack;
    sigaltstack(NULL, &stack);
    volatile char *filler = alloca((size_t)((char *)&stack - (char *)stack.ss_sp) - 512);
    filler[0] = 1;
    spin(100);
    received[number] += filler[0];
}

static void small_signal_stack(void)
{
    handle_on_stack(fill_signal_stack, TINY_SIGNAL_STACK);
    spin(200);
}

static void in_coroutine(void)
{
    count(60000000);
}

static void *run_coroutine(void *argument)
{
    enum {
        BELOW = 16384,
        SIZE = 512
    };
    char *memory = memset(make_stack(BELOW + 4096), 1, BELOW);
    ucontext_t caller;
    ucontext_t coroutine;
    getcontext(&coroutine);
    coroutine.uc_stack = (stack_t){.ss_sp = memory + BELOW, .ss_size = SIZE};
    coroutine.uc_link = &caller;
    makecontext(&coroutine, in_coroutine, 0);
    CHECK(swapcontext(&caller, &coroutine) == 0);
    CHECK(memory[0] == 1 && memcmp(memory, memory + 1, BELOW - 1) == 0);
    return argument;
}

/* With no alternate stack, with one of its own, and after it has given that up. */
static void coroutines(void)
{
    stack_t own = {.ss_sp = make_stack(TINY_SIGNAL_STACK), .ss_size = TINY_SIGNAL_STACK};
    stack_t seen;
    run_thread(run_coroutine, NULL);
    CHECK(sigaltstack(&own, &seen) == 0 && seen.ss_flags == SS_DISABLE && !seen.ss_sp);
    run_coroutine(NULL);
    CHECK(sigaltstack(&(stack_t){.ss_flags = SS_DISABLE}, &seen) == 0 && seen.ss_sp == own.ss_sp);
    run_coroutine(NULL);
    CHECK(sigaltstack(NULL, &seen) == 0 && seen.ss_flags == SS_DISABLE);
}

/* It uses its alternate stack for something else, since it expects no signal. */
static void forgotten_signal_stack(void)
{
    char memory[TINY_SIGNAL_STACK];
    CHECK(sigaltstack(&(stack_t){.ss_sp = memory, .ss_size = sizeof memory}, NULL) == 0);
    memset(memory, 1, sizeof memory);
    spin(100);
    CHECK(memory[0] == 1 && memcmp(memory, memory + 1, sizeof memory - 1) == 0);
}

static void unblock_and_fill(int number)
{
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    fill_signal_stack(number);
}

/* The handler is set before the stack, and lets in every signal. */
static void open_handler(void)
{
    const struct sigaction action = {.sa_handler = fill_signal_stack,
                                     .sa_flags = SA_ONSTACK | SA_NODEFER};
    sigaction(SIGUSR2, &action, NULL);
    handle_on_stack(unblock_and_fill, TINY_SIGNAL_STACK);
    raise(SIGUSR2);
    spin(200);
}

static ucontext_t in_fault;

static void away_from_signal_stack(void)
{
    sigset_t some;
    sigemptyset(&some);
    sigaddset(&some, SIGRTMIN);
    pthread_sigmask(SIG_UNBLOCK, &some, NULL);
    spin(100);
}

/* As CoreCLR's does, it works on another stack and then comes back. */
static void on_fault(int number)
{
    volatile int kept[256];
    for (size_t i = 0; i < COUNT_OF(kept); i++)
        kept[i] = number;
    ucontext_t away;
    getcontext(&away);
    away.uc_stack = (stack_t){.ss_sp = make_stack(1 << 16), .ss_size = 1 << 16};
    away.uc_link = &in_fault;
    makecontext(&away, away_from_signal_stack, 0);
    swapcontext(&in_fault, &away);
    for (size_t i = 0; i < COUNT_OF(kept); i++)
        CHECK(kept[i] == number);
}

static void moving_handler(void)
{
    CHECK(sigaltstack(&(stack_t){.ss_sp = make_stack(1 << 16), .ss_size = 1 << 16}, NULL) == 0);
    sigaction(SIGSEGV, &(struct sigaction){.sa_handler = on_fault, .sa_flags = SA_ONSTACK}, NULL);
    raise(SIGSEGV);
    raise(SIGSEGV);
}

/* Whether any System V segment that this process has mapped holds the text. */
static bool shares_text(const char *text)
{
    FILE *maps = fopen("/proc/self/maps", "r");
    bool is_found = false;
    for (char line[512], *rest; fgets(line, sizeof line, maps);) {
        uintptr_t start = strtoul(line, &rest, 16);
        size_t size = strtoul(rest + 1, NULL, 16) - start;
        is_found |= strstr(line, "/SYSV") && memmem((void *)start, size, text, strlen(text));
    }
    fclose(maps);
    return is_found;
}

/* The text is on the stack only meanwhile, or a child's samples of itself would hold it. */
APART static void spin_with(const char *text)
{
    volatile char copy[32] = "";
    for (size_t i = 0; text[i]; i++)
        copy[i] = text[i];
    spin(50);
    for (size_t i = 0; i < sizeof copy; i++)
        copy[i] = 0;
}

/* Children, of fork and of the raw call, see nothing of a stack that was sampled before and after
 * they were made. The first is still sampled when it has become another user. */
static void secret(void)
{
    static char text[32];
    snprintf(text, sizeof text, "secret of %d", getpid());
    spin_with(text);
    for (int is_raw = 0; is_raw < 2; is_raw++) {
        int ends[2];
        CHECK(pipe(ends) == 0);
        pid_t child = is_raw ? (pid_t)syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0) : fork();
        if (child == 0) {
            CHECK(getuid() != 0 || syscall(SYS_setuid, 65534) == 0);
            CHECK(read(ends[0], &ends[1], 1) == 1 && !shares_text(text));
            run_thread(in_thread, NULL);
            exit(0);
        }
        spin_with(text);
        int status;
        CHECK(write(ends[1], "", 1) == 1 && waitpid(child, &status, 0) == child && status == 0);
    }
    CHECK(shares_text(text) == (getenv("JITAGENT_TIMER") != NULL));
}

static void clean_up(void *unused)
{
    (void)unused;
    sigset_t mask;
    pthread_sigmask(SIG_SETMASK, NULL, &mask);
    received[0] += !sigismember(&mask, SIGTERM);
}

static void *until_cancelled(void *is_busy)
{
    if (received[1] >= 4)
        CHECK(sigaltstack(
                  &(stack_t){.ss_sp = make_stack(TINY_SIGNAL_STACK), .ss_size = TINY_SIGNAL_STACK},
                  NULL) == 0);
    pthread_cleanup_push(clean_up, NULL);
    /* NOLINTNEXTLINE(cert-pos47-c): this is what makes glibc send its signal */
    pthread_setcanceltype(is_busy ? PTHREAD_CANCEL_ASYNCHRONOUS : PTHREAD_CANCEL_DEFERRED, NULL);
    received[1]++;
    for (;;)
        is_busy ? count(1000) : (void)pause();
    pthread_cleanup_pop(0);
    return NULL;
}

static void cancellation(void)
{
    for (int i = 0; i < 6; i++) {
        pthread_t thread;
        void *result;
        CHECK(pthread_create(&thread, NULL, until_cancelled, i % 2 ? &result : NULL) == 0);
        do
            poll(NULL, 0, 10);
        while (received[1] == i);
        CHECK(setuid(getuid()) == 0 && pthread_cancel(thread) == 0);
        CHECK(pthread_join(thread, &result) == 0 && result == PTHREAD_CANCELED);
    }
    CHECK(received[0] == 6);
    run_thread(in_thread, NULL);
}

static int in_standard_thread(void *unused)
{
    (void)unused;
    pthread_setname_np(pthread_self(), "renamed");
    spin(200);
    return -7;
}

static void standard_thread(void)
{
    thrd_t thread;
    int result;
    CHECK(thrd_create(&thread, in_standard_thread, NULL) == thrd_success);
    CHECK(thrd_join(thread, &result) == thrd_success && result == -7);
}

static void *fork_and_spin(void *argument)
{
    int status;
    pid_t child = fork();
    if (child == 0) {
        run_thread(in_thread, NULL);
        spin(200);
        _exit(0);
    }
    CHECK(waitpid(child, &status, 0) == child && status == 0);
    return argument;
}

static void children(void)
{
    run_thread(fork_and_spin, NULL);
    pid_t child;
    int status;
    char *command[] = {arguments[0], "standard-thread", NULL};
    CHECK(posix_spawn(&child, command[0], NULL, NULL, command, environ) == 0);
    CHECK(waitpid(child, &status, 0) == child && status == 0);
    spin(200);
    execle(arguments[0], arguments[0], "sleeps", NULL, environ);
    CHECK(0);
}

static void *run_library(const char *path, uint64_t milliseconds)
{
    void *library = dlopen(path, RTLD_NOW);
    CHECK(library);
    void (*work)(void) = (void (*)(void))dlsym(library, "work");
    uint64_t end = clock_now(CLOCK_THREAD_CPUTIME_ID) + milliseconds * NANOSECONDS_PER_MILLISECOND;
    while (clock_now(CLOCK_THREAD_CPUTIME_ID) < end)
        work();
    return library;
}

APART static void *use_first(void)
{
    void *library = run_library(arguments[2], 12);
    sink++;
    return library;
}

APART static void *use_second(void)
{
    void *library = run_library(arguments[3], 12);
    sink--;
    return library;
}

/* Two libraries take turns at one address, faster than the recorder looks. */
static void swap_libraries(void)
{
    int shared = 0;
    for (int i = 0; i < 15; i++) {
        void *library = use_first();
        void *address = dlsym(library, "work");
        CHECK(dlclose(library) == 0);
        library = use_second();
        shared += dlsym(library, "work") == address;
        CHECK(dlclose(library) == 0);
    }
    CHECK(shared > 0);
}

/* Its list of mappings fills several slots, and the library comes late in it. */
static void many_mappings(void)
{
    run_library(arguments[2], 0);
    int file = open(arguments[2], O_RDONLY);
    for (int i = 0; i < 2000; i++)
        CHECK(mmap(NULL, 4096, PROT_READ | PROT_EXEC, MAP_PRIVATE, file, 0) != MAP_FAILED);
    puts("ready");
    fflush(stdout);
    getchar();
    run_library(arguments[3], 300);
    _exit(0);
}

static void killed(void)
{
    run_library(arguments[2], 500);
    raise(SIGKILL);
}

/* Spins for as many milliseconds as each line says, and answers it. */
static void obey(void)
{
    char line[32];
    do {
        printf("%d\n", getpid());
        fflush(stdout);
    } while (fgets(line, sizeof line, stdin) && (spin(strtoul(line, NULL, 10)), 1));
    run_thread(in_thread, NULL);
    puts("done");
}

int main(int argument_count, char **given)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } programs[] = {
        {"own-signals", own_signals},
        {"raw-reset", raw_reset},
        {"blocked-signals", blocked_signals},
        {"short-threads", short_threads},
        {"sleeps", sleeps},
        {"small-stack", small_stack},
        {"given-stacks", given_stacks},
        {"small-signal-stack", small_signal_stack},
        {"signal-stack", signal_stack},
        {"coroutines", coroutines},
        {"forgotten-signal-stack", forgotten_signal_stack},
        {"open-handler", open_handler},
        {"moving-handler", moving_handler},
        {"secret", secret},
        {"cancellation", cancellation},
        {"standard-thread", standard_thread},
        {"children", children},
        {"swap-libraries", swap_libraries},
        {"many-mappings", many_mappings},
        {"killed", killed},
        {"obey", obey},
    };
    arguments = given;
    for (size_t i = 0; argument_count > 1 && i < COUNT_OF(programs); i++) {
        if (strcmp(arguments[1], programs[i].name) == 0) {
            programs[i].run();
            return 0;
        }
    }
    return 2;
}
