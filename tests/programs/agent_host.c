/* A JIT that drives jitagent.h the way awkward hosts do. The first argument names the scenario.
 * It prints its pid, and exits with 0 only if the agent left it as it should. */
#include "agent/include/jitagent.h"
#include "tests/programs/machine_code.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define REQUIRE(condition)                                                                         \
    do {                                                                                           \
        if (!(condition)) {                                                                        \
            printf("line %d: not true: %s\n", __LINE__, #condition);                               \
            exit(1);                                                                               \
        }                                                                                          \
    } while (0)

enum {
    METHOD_SIZE = 64,
    THREADS = 64,
    METHODS_A_THREAD = 200,
};

static char code[1 << 20];
static char **operands;

static int load_at(const void *address, const char *name)
{
    struct jitagent_code method = {
        .struct_size = sizeof method, .address = address, .size = METHOD_SIZE, .name = name};
    errno = EDOM;
    int result = jitagent_code_load(&method);
    REQUIRE(errno == EDOM);
    return result;
}

static int load(const char *prefix, long number)
{
    char name[128];
    snprintf(name, sizeof name, "%s%ld", prefix, number);
    return load_at(code + (size_t)number * METHOD_SIZE % sizeof code, name);
}

static void load_many(void)
{
    for (long i = 0, count = strtol(operands[0], NULL, 10); i < count; i++)
        load("method", i);
}

static void wait_for(pid_t child)
{
    int status;
    REQUIRE(waitpid(child, &status, 0) == child && status == 0);
}

static void *compile_on_thread(void *first)
{
    for (long i = 0; i < METHODS_A_THREAD; i++)
        REQUIRE(load("method", *(long *)first + i) == 0);
    return NULL;
}

static void compile_at_once(void)
{
    pthread_t threads[THREADS];
    long firsts[THREADS];
    for (long i = 0; i < THREADS; i++) {
        firsts[i] = i * METHODS_A_THREAD;
        pthread_create(&threads[i], NULL, compile_on_thread, &firsts[i]);
    }
    if (operands[0] && strcmp(operands[0], "stop") == 0)
        raise(SIGSTOP);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
}

static void fork_once(void)
{
    load("before", 0);
    /* A raw clone runs no fork handlers. */
    pid_t child =
        strcmp(operands[0], "raw") == 0 ? (pid_t)syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0) : fork();
    if (child == 0)
        _exit(load("child", 1) != 0);
    wait_for(child);
    load("after", 2);
}

static atomic_bool stop;

static void *compile_until_stopped(void *unused)
{
    for (long i = 0; !stop; i++) {
        load("busy", i);
        if (i % 64 == 0)
            usleep(100);
    }
    return unused;
}

static void fork_while_compiling(void)
{
    pthread_t threads[4];
    load("first", 0);
    for (size_t i = 0; i < 4; i++)
        pthread_create(&threads[i], NULL, compile_until_stopped, NULL);
    for (long i = 0; i < 40; i++) {
        pid_t child = fork();
        if (child == 0)
            _exit(load("child", i) != 0);
        wait_for(child);
    }
    stop = true;
    for (size_t i = 0; i < 4; i++)
        pthread_join(threads[i], NULL);
}

static void exec_self(void)
{
    load("old image", 0);
    execl("/proc/self/exe", "agent_host", "load", "1", NULL);
    exit(1);
}

/* Tells how many it has logged through a file that outlives it. */
static void compile_until_killed(void)
{
    int file = open(operands[0], O_RDWR);
    volatile long *logged = mmap(NULL, 8, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    REQUIRE(logged != MAP_FAILED);
    for (long i = 0; i < 3000000; i++) {
        REQUIRE(load("method", i) == 0);
        *logged = i + 1;
    }
}

/* Closes every descriptor but stdout, and opens a file of its own under their numbers. */
static void reuse_descriptors(void)
{
    int lowest_free = dup(STDOUT_FILENO);
    close(lowest_free);
    load("method", 0);
    REQUIRE(dup(STDOUT_FILENO) == lowest_free);
    for (int number = 0; number < 1024; number++) {
        if (number != STDOUT_FILENO)
            close(number);
    }
    for (int i = 0; i < 10; i++)
        REQUIRE(open(operands[0], O_RDWR | O_CREAT, 0600) >= 0);
    for (int number = 992; number < 1000; number++) /* where the agent's were */
        REQUIRE(dup2(STDIN_FILENO, number) == number);
    for (long i = 1; i < 3000; i++)
        REQUIRE(load("method", i) == 0);
    jitagent_warn("this is not for the host's file");
    pid_t child = fork();
    if (child == 0)
        load("child", 0);
    for (int number = 2; number <= 10; number++) {
        struct stat status;
        REQUIRE(fstat(number, &status) == 0 && status.st_size == 0);
    }
    if (child == 0)
        _exit(0);
    wait_for(child);
}

/* Waits for a line, so that a test can first put something at /tmp/perf-PID.map. */
static void load_when_told(void)
{
    REQUIRE(getchar() == '\n');
    load("method", 0);
    puts("loaded");
    fflush(stdout);
    getchar();
    load("method", 1);
}

static void load_odd_things(void)
{
    static char long_name[3 * JITAGENT_MAX_NAME];
    memset(long_name, 'x', sizeof long_name - 1);
    REQUIRE(load_at((void *)4096, "unreadable") == 0);
    REQUIRE(load_at(code, "two\nlines") == 0);
    REQUIRE(load_at(code + METHOD_SIZE, long_name) == 0);
    REQUIRE(load_at(code, NULL) == -EINVAL);
    REQUIRE(load_at(NULL, "nowhere") == -EINVAL);
    REQUIRE(jitagent_code_load(NULL) == -EINVAL);
    struct jitagent_code old = {offsetof(struct jitagent_code, tier), code, 8, "older header",
                                .tier = "not to be read"};
    REQUIRE(jitagent_code_load(&old) == 0);
}

static void load_under_size_limit(void)
{
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){100000, 100000});
    load_many();
}

static void warn_into_closed_pipe(void)
{
    REQUIRE(getchar() == '\n');
    jitagent_warn("nobody listens");
    sigset_t pending;
    sigpending(&pending);
    REQUIRE(!sigismember(&pending, SIGPIPE));
}

/* Compiles a loop for each name, all at one address, and runs each for a fifth of a second. */
static void run_named_code(void)
{
    void *page =
        mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    REQUIRE(page != MAP_FAILED);
    copy_code(page, count_down, sizeof count_down);
    for (char **name = operands; *name; name++) {
        if (strcmp(*name, "(fork)") == 0) {
            pid_t child = fork();
            if (child != 0) {
                wait_for(child);
                return;
            }
        } else if (strcmp(*name, "(daemon)") == 0) {
            REQUIRE(daemon(true, true) == 0);
        } else if (strcmp(*name, "(elsewhere)") == 0) {
            load(*name, 0);
        } else if (strcmp(*name, "(unload)") == 0) {
            jitagent_code_unload(page, METHOD_SIZE);
        } else if (strcmp(*name, "(again)") != 0) {
            load_at(page, *name);
        }
        for (clock_t end = clock() + CLOCKS_PER_SEC / 5; clock() < end;)
            ((void (*)(long))page)(1000000);
    }
}

static void print_memory(void)
{
    char line[256];
    load_many();
    FILE *status = fopen("/proc/self/status", "r");
    while (status && fgets(line, sizeof line, status))
        fputs(line, stdout);
    REQUIRE(status && fclose(status) == 0);
}

int main(int count, char **arguments)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } scenarios[] = {
        {"load", load_many},
        {"threads", compile_at_once},
        {"fork", fork_once},
        {"fork-busy", fork_while_compiling},
        {"exec", exec_self},
        {"killed", compile_until_killed},
        {"descriptors", reuse_descriptors},
        {"told", load_when_told},
        {"odd", load_odd_things},
        {"size-limit", load_under_size_limit},
        {"closed-pipe", warn_into_closed_pipe},
        {"memory", print_memory},
        {"run", run_named_code},
    };
    operands = arguments + 2;
    printf("%d\n", getpid());
    fflush(stdout);
    jitagent_start("test", NULL);
    for (size_t i = 0; count > 1 && i < sizeof scenarios / sizeof *scenarios; i++) {
        if (strcmp(arguments[1], scenarios[i].name) == 0) {
            scenarios[i].run();
            return 0;
        }
    }
    return 2;
}
