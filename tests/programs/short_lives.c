/* Spends half of its CPU time in the main thread, and half in threads or processes that each live
 * for 0.4 ms. With "steady", all is in the main thread. */
#include <pthread.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static volatile unsigned long sink;

static long microseconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

static void *work(void *unused)
{
    for (long end = microseconds() + 400; microseconds() < end;) {
        for (int i = 0; i < 30000; i++)
            sink++;
    }
    return unused;
}

int main(int count, char **arguments)
{
    const char *kind = arguments[count - 1];
    for (int i = 0; i < 600; i++) {
        pthread_t thread;
        if (strcmp(kind, "threads") == 0 && pthread_create(&thread, NULL, work, NULL) == 0)
            pthread_join(thread, NULL);
        if (strcmp(kind, "processes") == 0 && fork() == 0)
            _exit(work(NULL) != NULL);
        wait(NULL);
        work(NULL);
    }
    return 0;
}
