/* Programs with known shares of CPU time: busy_later SCENARIO. */
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum {
    ROUNDS = 12000,
    STEPS = 20000, /* some tens of microseconds */
};

static int pipes[2][2];
static volatile unsigned long sink;

static inline __attribute__((always_inline)) void work(void)
{
    unsigned long value = sink;
    for (int i = 0; i < STEPS; i++)
        value = (value ^ value >> 7) * 31 + 1;
    sink = value;
}

__attribute__((noipa)) static void calm(int rounds)
{
    for (int i = 0; i < rounds; i++)
        work();
}

__attribute__((noipa)) static void hectic(void)
{
    work();
}

static void *bounce(void *side)
{
    int own = side != NULL;
    char ball = 0;
    for (int i = 0; i < 2 * ROUNDS; i++) {
        if (read(pipes[own][0], &ball, 1) != 1)
            exit(1);
        hectic();
        if (write(pipes[!own][1], &ball, 1) != 1)
            exit(1);
    }
    return NULL;
}

/* One part of the work without a switch, then four with one after every step. */
static void switch_later(void)
{
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    sched_setaffinity(0, sizeof one, &one);
    calm(ROUNDS);
    pthread_t other;
    if (pipe(pipes[0]) != 0 || pipe(pipes[1]) != 0 || write(pipes[0][1], "", 1) != 1)
        exit(1);
    pthread_create(&other, NULL, bounce, pipes);
    bounce(NULL);
    pthread_join(other, NULL);
}

/* For 1.5 seconds of CPU time. */
static void steady(void)
{
    while (clock() < CLOCKS_PER_SEC * 3 / 2)
        calm(100);
}

/* Each of its frames takes a kilobyte. */
__attribute__((noipa)) static void descend(int depth)
{
    volatile char room[1000];
    room[0] = 0;
    calm(ROUNDS / 200);
    if (depth)
        descend(depth - 1);
    sink += (unsigned long)room[0];
}

static void *go_deep(void *unused)
{
    descend(55);
    return unused;
}

/* Works at every depth, on the first thread's stack and on another's. */
static void all_depths(void)
{
    pthread_t other;
    pthread_create(&other, NULL, go_deep, NULL);
    go_deep(NULL);
    pthread_join(other, NULL);
}

static void *join_crowd(void *gate)
{
    pthread_barrier_wait(gate);
    for (int i = 0; i < ROUNDS / 20; i++)
        hectic();
    return NULL;
}

/* 40 threads work on each CPU. Once they have ended, one works at every depth. */
static void crowd(void)
{
    unsigned count = 40 * (unsigned)sysconf(_SC_NPROCESSORS_ONLN);
    pthread_t *threads = calloc(count, sizeof *threads);
    pthread_barrier_t gate;
    pthread_barrier_init(&gate, NULL, count);
    for (unsigned i = 0; i < count; i++) {
        if (!threads || pthread_create(&threads[i], NULL, join_crowd, &gate) != 0)
            exit(1);
    }
    for (unsigned i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
    free(threads);
    sleep(1);
    go_deep(NULL);
}

/* After a line of input it ends, and leaves the work to a child. */
static void leave_to_child(void)
{
    puts("ready");
    fflush(stdout);
    if (getchar() != EOF && fork() == 0)
        calm(ROUNDS);
}

/* After each line of input it works on the CPU of that number. */
static void move_on_request(void)
{
    for (char line[16];
         puts("ready") >= 0 && fflush(stdout) == 0 && fgets(line, sizeof line, stdin);) {
        cpu_set_t one;
        CPU_ZERO(&one);
        CPU_SET(strtoul(line, NULL, 10), &one);
        if (sched_setaffinity(0, sizeof one, &one) != 0)
            exit(1);
        calm(ROUNDS / 4);
    }
}

static void *sleep_on(void *unused)
{
    pause();
    return unused;
}

__attribute__((noipa)) static void *newcomer(void *unused)
{
    usleep(600000);
    for (int i = 0; i < ROUNDS / 4; i++)
        hectic();
    return unused;
}

__attribute__((noipa)) static void work_in_newcomers(void)
{
    pthread_t thread;
    if (pthread_create(&thread, NULL, newcomer, NULL) != 0)
        exit(1);
    pthread_join(thread, NULL);
    if (fork() == 0)
        sink += newcomer(NULL) != NULL;
}

static void many_threads(void)
{
    const char *count = getenv("THREADS");
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, 128 << 10);
    for (int i = 0; i < (count ? strtol(count, NULL, 10) : 2000); i++) {
        if (pthread_create(&(pthread_t){0}, &attributes, sleep_on, NULL) != 0)
            exit(1);
    }
    move_on_request();
    if (count) /* new threads, and a new process, after the end of input */
        work_in_newcomers();
}

int main(int count, char **arguments)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } scenarios[] = {{"switches", switch_later}, {"depths", all_depths},
                     {"crowd", crowd},           {"child", leave_to_child},
                     {"move", move_on_request},  {"threads", many_threads},
                     {"steady", steady}};
    for (size_t i = 0; count == 2 && i < sizeof scenarios / sizeof *scenarios; i++) {
        if (strcmp(arguments[1], scenarios[i].name) == 0) {
            scenarios[i].run();
            return 0;
        }
    }
    return 2;
}
