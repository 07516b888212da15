/* Programs whose faults, system calls and waits are known: switches SCENARIO COUNT. */
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

static long count;
static int pipes[2][2];

static long milliseconds_of(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

/* It makes no call, since a test needs a leaf without a frame. */
static void touch_pages(volatile char *pages, long page_size)
{
    for (long i = 0; i < count; i++)
        pages[i * page_size] = 1;
}

static void ask_for_parent(void)
{
    for (long i = 0; i < count / 10; i++)
        syscall(SYS_getppid);
}

/* COUNT page faults, and a tenth as many calls of getppid. */
static void faults(void)
{
    size_t size = (size_t)count * (size_t)getpagesize();
    char *pages = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    madvise(pages, size, MADV_NOHUGEPAGE);
    touch_pages(pages, getpagesize());
    ask_for_parent();
}

/* The kernel's own account: nanoseconds running and waiting for a CPU, and times on one. */
static void print_account(const char *name)
{
    char line[128] = "";
    FILE *file = fopen("/proc/thread-self/schedstat", "r");
    if (file && fgets(line, sizeof line, file))
        printf("%s %ld %s", name, syscall(SYS_gettid), line);
    if (file)
        fclose(file);
}

static void *nap(void *name)
{
    prctl(PR_SET_NAME, name);
    for (long i = 0; i < count; i++)
        usleep(10000);
    print_account("napper");
    return NULL;
}

static void *spin(void *name)
{
    prctl(PR_SET_NAME, name);
    while (milliseconds_of(CLOCK_THREAD_CPUTIME_ID) < count * 5) {
    }
    print_account(name);
    return NULL;
}

/* On one CPU, a thread takes COUNT naps of 10 ms and two others run for COUNT * 5 ms each. The
 * first has a name that readers of text trip over. */
static void share(void)
{
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    sched_setaffinity(0, sizeof one, &one);
    pthread_t threads[3];
    pthread_create(&threads[0], NULL, nap, "nap 1/2\n(x)");
    pthread_create(&threads[1], NULL, spin, "spinner-a");
    pthread_create(&threads[2], NULL, spin, "spinner-b");
    for (int i = 0; i < 3; i++)
        pthread_join(threads[i], NULL);
}

static void *bounce(void *side)
{
    int own = side != NULL;
    char ball = 0;
    for (long i = 0; i < count; i++) {
        if (write(pipes[!own][1], &ball, 1) != 1 || read(pipes[own][0], &ball, 1) != 1)
            exit(1);
    }
    return NULL;
}

/* Two threads wake each other as fast as they can. */
static void rally(void)
{
    pthread_t other;
    if (pipe(pipes[0]) != 0 || pipe(pipes[1]) != 0)
        exit(1);
    pthread_create(&other, NULL, bounce, pipes);
    bounce(NULL);
    pthread_join(other, NULL);
}

static void wait_for_input(void)
{
    char byte;
    puts("ready");
    fflush(stdout);
    while (read(STDIN_FILENO, &byte, 1) == 1) {
    }
}

int main(int argument_count, char **arguments)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } scenarios[] = {
        {"faults", faults}, {"share", share}, {"rally", rally}, {"input", wait_for_input}};
    for (size_t i = 0; argument_count == 3 && i < sizeof scenarios / sizeof *scenarios; i++) {
        if (strcmp(arguments[1], scenarios[i].name) == 0) {
            count = strtol(arguments[2], NULL, 10);
            scenarios[i].run();
            return 0;
        }
    }
    return 2;
}
