/* A JIT that treats the agent as badly as real programs do. The first argument names the scenario.
 * Whatever happens to the agent, it has to print "done" and exit with STATUS. */
#include "agent/include/jitagent.h"
#include "agent/include/jitagent_events.h"
#include "tests/programs/machine_code.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define REQUIRE(condition) ((condition) ? (void)0 : give_up(__LINE__, #condition))

enum {
    STATUS = 42,
    METHOD_SIZE = 64,
    THREADS = 64,
};

static char code[1 << 20];
static char **operands;

/* A preloaded allocator that wants to know may define this. */
void host_is_in_agent(bool is_inside) __attribute__((weak));

static _Noreturn void give_up(int line, const char *condition)
{
    dprintf(STDOUT_FILENO, "line %d: not true: %s\n", line, condition);
    _exit(1);
}

static long operand(int index)
{
    return strtol(operands[index], NULL, 10);
}

static void *address_of(long number)
{
    return code + (size_t)number * METHOD_SIZE % sizeof code;
}

static int load_at(const void *address, const char *prefix, long number)
{
    static const struct jitagent_line line = {0, 1, "source.txt"};
    char name[64];
    snprintf(name, sizeof name, "%s%ld", prefix, number);
    struct jitagent_code method = {.struct_size = sizeof method,
                                   .address = address,
                                   .size = METHOD_SIZE,
                                   .name = name,
                                   .lines = &line,
                                   .line_count = 1};
    errno = EDOM;
    if (host_is_in_agent)
        host_is_in_agent(true);
    int result = jitagent_code_load(&method);
    if (host_is_in_agent)
        host_is_in_agent(false);
    REQUIRE(errno == EDOM);
    return result;
}

static int load(const char *prefix, long number)
{
    return load_at(address_of(number), prefix, number);
}

static void load_some(const char *prefix, long count)
{
    for (long i = 0; i < count; i++)
        load(prefix, i);
}

static void throw_something(void)
{
    const struct jitagent_field type = {"type", JITAGENT_FIELD_TEXT, .text = "Trouble"};
    jitagent_event(&(struct jitagent_event){.struct_size = sizeof(struct jitagent_event),
                                            .type = JITAGENT_EVENT_EXCEPTION,
                                            .fields = &type,
                                            .field_count = 1});
}

static void use_every_call(long number)
{
    static const struct jitagent_offset offset = {0, 0};
    uint64_t id = (uint64_t)number + 1;
    jitagent_module_load(
        &(struct jitagent_module){sizeof(struct jitagent_module), id, .name = "m"});
    load("method", number);
    jitagent_code_offsets(address_of(number), &offset, 1);
    jitagent_wishes();
    if (jitagent_event_admit(JITAGENT_EVENT_EXCEPTION))
        throw_something();
    if (number % 2)
        jitagent_code_unload(address_of(number), METHOD_SIZE);
    if (number % 64 == 1)
        jitagent_module_unload(id);
}

static void wait_for(pid_t child)
{
    int status;
    REQUIRE(waitpid(child, &status, 0) == child && status == 0);
}

static int count_entries(const char *path)
{
    int count = 0;
    DIR *directory = opendir(path);
    REQUIRE(directory);
    while (readdir(directory))
        count++;
    closedir(directory);
    return count;
}

static void compile(void)
{
    for (long i = 0; i < operand(0); i++)
        use_every_call(i);
}

/* Lets the test do something to the agent's files halfway. */
static void pause_halfway(void)
{
    load_some("before", 100);
    dprintf(STDOUT_FILENO, "paused\n");
    REQUIRE(getchar() == '\n');
    load_some("after", 5000);
    throw_something();
}

/* As a sandbox does, once its files are open and longer than the limit. */
static void lower_size_limit(void)
{
    load_some("before", 100);
    REQUIRE(setrlimit(RLIMIT_FSIZE, &(struct rlimit){0, 0}) == 0);
    load_some("after", 5000);
}

static void close_from(int number)
{
    for (; number < 1024; number++) {
        if (number != STDOUT_FILENO)
            close(number);
    }
}

static void close_again_and_again(void)
{
    for (long i = 0; i < 1000; i++) {
        close_from(0);
        REQUIRE(load("method", i) == 0);
        REQUIRE(open("/dev/null", O_RDONLY) == STDIN_FILENO);
        REQUIRE(open("/dev/null", O_RDONLY) == STDERR_FILENO);
    }
}

static void run_out_of_descriptors(void)
{
    load_some("before", operand(0));
    close_from(3);
    REQUIRE(setrlimit(RLIMIT_NOFILE, &(struct rlimit){3, 3}) == 0);
    load_some("after", 5000);
}

/* Only the grandchild comes back from here; it still has stdout, so the test waits for it.
 * Given a pipe, it lives until that is opened and closed. */
static void daemonise(void)
{
    load_some("before", 10);
    for (int generation = 0; generation < 2; generation++) {
        if (fork() != 0)
            exit(STATUS);
        setsid();
    }
    REQUIRE(chdir("/") == 0);
    close_from(0);
    REQUIRE(open("/dev/null", O_RDWR) == STDIN_FILENO && dup(0) == STDERR_FILENO);
    for (long i = 0; i < 2000; i++)
        REQUIRE(load("daemon", 10 + i) == 0);
    if (!operands[0])
        return;
    int gate = open(operands[0], O_RDONLY);
    dprintf(STDOUT_FILENO, "waiting\n");
    REQUIRE(read(gate, code, 1) == 0);
}

static void on_threads(long count, void *(*work)(void *))
{
    pthread_t threads[THREADS];
    for (long i = 0; i < count; i++)
        REQUIRE(pthread_create(&threads[i], NULL, work, (void *)i) == 0);
    for (long i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
}

static pthread_barrier_t all_started;

static void *compile_share(void *index)
{
    pthread_barrier_wait(&all_started);
    for (long i = 0; i < 50; i++)
        use_every_call((long)index * 50 + i);
    return NULL;
}

static void compile_on_64_threads(void)
{
    pthread_barrier_init(&all_started, NULL, THREADS);
    on_threads(THREADS, compile_share);
}

static void *compile_and_fork(void *index)
{
    for (long i = 0; i < 1000; i++) {
        long number = (long)index * 1000 + i;
        REQUIRE(load("method", number) == 0);
        pid_t child = i % 100 == 0 ? fork() : -1;
        if (child == 0)
            _exit(load("child", number) != 0);
        if (child > 0)
            wait_for(child);
    }
    return NULL;
}

static void fork_from_threads(void)
{
    on_threads(8, compile_and_fork);
}

static void *compile_and_vfork(void *index)
{
    for (volatile long i = 0; i < 500; i++) {
        REQUIRE(load("method", (long)index * 500 + i) == 0);
        if (i % 50)
            continue;
        // NOLINTBEGIN(clang-analyzer-*): this is what runtimes do to start a program
        pid_t child = vfork();
        if (child == 0) {
            close_from(3);
            execl(i % 100 ? "/bin/true" : "/no/such/program", "true", NULL);
            _exit(0);
        }
        // NOLINTEND(clang-analyzer-*)
        wait_for(child);
    }
    return NULL;
}

static void vfork_from_threads(void)
{
    on_threads(4, compile_and_vfork);
}

/* Every other child compiles, and the rest start a program that has no JIT. */
static void have_many_children(void)
{
    load("parent", 0);
    int descriptors = count_entries("/proc/self/fd");
    int mappings = count_entries("/proc/self/map_files");
    for (long i = 1; i <= 1000; i++) {
        pid_t child = fork();
        if (child == 0 && i % 2)
            exit(load("child", i) != 0);
        if (child == 0)
            _exit(execl("/bin/true", "true", NULL));
        wait_for(child);
    }
    REQUIRE(count_entries("/proc/self/fd") == descriptors);
    REQUIRE(count_entries("/proc/self/map_files") == mappings);
}

static atomic_long *returned;

static void *compile_and_count(void *index)
{
    for (long i = 0; i < 500000; i++) {
        REQUIRE(load("method", i * 4 + (long)index) == 0);
        returned[(long)index] = i + 1;
    }
    return NULL;
}

/* Each thread tells how many of its calls have returned, through a file that outlives it. */
static void compile_until_killed(void)
{
    returned = mmap(NULL, 32, PROT_READ | PROT_WRITE, MAP_SHARED, open(operands[0], O_RDWR), 0);
    REQUIRE(returned != MAP_FAILED);
    on_threads(4, compile_and_count);
}

static void (*make_loop(void))(long)
{
    void *page =
        mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    REQUIRE(page != MAP_FAILED);
    return (void (*)(long))copy_code(page, count_down, sizeof count_down);
}

static void spin(void (*loop)(long), clock_t duration)
{
    for (clock_t end = clock() + duration; clock() < end;)
        loop(1000000);
}

/* Until a line comes, runs code whose name is the time in milliseconds. */
static void run_clock(void)
{
    void (*loop)(long) = make_loop();
    dprintf(STDOUT_FILENO, "%d\n", getpid());
    while (poll(&(struct pollfd){STDIN_FILENO, POLLIN, 0}, 1, 20) <= 0) {
        struct timespec now;
        clock_gettime(CLOCK_MONOTONIC, &now);
        load_at((void *)loop, "at", now.tv_sec * 1000 + now.tv_nsec / 1000000);
        spin(loop, CLOCKS_PER_SEC / 50);
    }
    load_some("later", 5000);
}

/* Reuses an address once the log is full. */
static void outgrow_log(void)
{
    void (*loop)(long) = make_loop();
    load_at((void *)loop, "old", 0);
    spin(loop, CLOCKS_PER_SEC / 10);
    load_some("filler", 5000);
    load_at((void *)loop, "new", 0);
    spin(loop, CLOCKS_PER_SEC / 2);
}

static void flood_with_events(void)
{
    for (int i = 0; i < 20000; i++)
        throw_something();
    REQUIRE(load("last", 0) == 0);
}

static void discard_methods(long count)
{
    for (long i = 0; i < count; i++)
        load_at(address_of(i % 64), "discarded", i);
}

/* They differ, so that the compiler does not fold them into one. */
static __attribute__((noinline)) void run_even(void (*loop)(long))
{
    spin(loop, CLOCKS_PER_SEC / 500);
    REQUIRE(loop);
}

static __attribute__((noinline)) void run_odd(void (*loop)(long))
{
    spin(loop, CLOCKS_PER_SEC / 500);
    REQUIRE(loop);
}

/* Discards so many methods at first and so many in each round, until a line comes. "lasting0" is
 * logged once, and "even0" and "odd0" take turns at one address. Each round has one event.
 * With -1 for each round, nothing more is logged. */
static void churn(void)
{
    void (*lasting)(long) = make_loop();
    void (*changing)(long) = make_loop();
    load_at((void *)lasting, "lasting", 0);
    discard_methods(operand(0));
    dprintf(STDOUT_FILENO, "ready\n");
    while (operand(1) < 0 && poll(&(struct pollfd){.events = POLLIN}, 1, 10) == 0)
        spin(lasting, CLOCKS_PER_SEC / 1000);
    long round = 0;
    for (; poll(&(struct pollfd){.events = POLLIN}, 1, 0) == 0; round++) {
        load_at((void *)changing, round % 2 ? "odd" : "even", 0);
        (round % 2 ? run_odd : run_even)(changing);
        spin(lasting, CLOCKS_PER_SEC / 500);
        discard_methods(operand(1));
        throw_something();
    }
    dprintf(STDOUT_FILENO, "%ld\n", round);
}

int main(int count, char **arguments)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } scenarios[] = {
        {"compile", compile},
        {"churn", churn},
        {"pause", pause_halfway},
        {"lower-limit", lower_size_limit},
        {"close", close_again_and_again},
        {"no-descriptors", run_out_of_descriptors},
        {"daemon", daemonise},
        {"threads", compile_on_64_threads},
        {"fork", fork_from_threads},
        {"vfork", vfork_from_threads},
        {"children", have_many_children},
        {"killed", compile_until_killed},
        {"clock", run_clock},
        {"outgrow", outgrow_log},
        {"flood", flood_with_events},
    };
    operands = arguments + 2;
    for (size_t i = 0; count > 1 && i < sizeof scenarios / sizeof *scenarios; i++) {
        if (strcmp(arguments[1], scenarios[i].name) == 0) {
            scenarios[i].run();
            dprintf(STDOUT_FILENO, "done\n");
            return STATUS;
        }
    }
    return 2;
}
