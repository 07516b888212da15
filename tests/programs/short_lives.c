/* Spends half of its CPU time in the main thread, and half in "threads" or "processes" that each
 * live for 0.4 ms. The threads of a "pool" are all there before a line of input, and then each
 * works as long. With "steady", all is in the main thread. After "long", any but the pool runs
 * three times as long. */
#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum {
    ROUNDS = 600
};

static volatile unsigned long sink;
static sem_t turns[ROUNDS], done;

static long microseconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

static inline __attribute__((always_inline)) void work(void)
{
    for (long end = microseconds() + 400; microseconds() < end;) {
        for (int i = 0; i < 30000; i++)
            sink++;
    }
}

__attribute__((noipa)) static void *in_short(void *unused)
{
    work();
    return unused;
}

__attribute__((noipa)) static void in_main(void)
{
    work();
}

static void *wait_in_pool(void *turn)
{
    sem_wait(turn);
    in_short(NULL);
    sem_post(&done);
    pause();
    return NULL;
}

static void fill_pool(void)
{
    for (int i = 0; i < ROUNDS; i++) {
        if (pthread_create(&(pthread_t){0}, NULL, wait_in_pool, &turns[i]) != 0)
            _exit(1);
    }
    puts("ready");
    fflush(stdout);
    getchar();
}

int main(int count, char **arguments)
{
    const char *kind = arguments[count - 1];
    if (strcmp(kind, "pool") == 0)
        fill_pool();
    for (int i = 0; i < (strcmp(arguments[1], "long") == 0 ? 3 : 1) * ROUNDS; i++) {
        pthread_t thread;
        if (strcmp(kind, "threads") == 0 && pthread_create(&thread, NULL, in_short, NULL) == 0)
            pthread_join(thread, NULL);
        if (strcmp(kind, "processes") == 0 && fork() == 0)
            _exit(in_short(NULL) != NULL);
        if (strcmp(kind, "pool") == 0 && sem_post(&turns[i]) == 0)
            sem_wait(&done);
        wait(NULL);
        in_main();
    }
    return 0;
}
