/* One thread waits very often for a few microseconds, and now and then for two milliseconds. It
 * prints how long each kind took, in microseconds. Another thread blocks meanwhile, for good. */
#include <pthread.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <time.h>
#include <unistd.h>

#define APART __attribute__((noinline))

static long nanoseconds_of(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec * 1000000000 + now.tv_nsec;
}

static long time_off_cpu(void)
{
    return nanoseconds_of(CLOCK_MONOTONIC) - nanoseconds_of(CLOCK_THREAD_CPUTIME_ID);
}

APART static long wait_often(void)
{
    long before = time_off_cpu();
    for (int i = 0; i < 40; i++)
        usleep(30);
    return time_off_cpu() - before;
}

APART static long wait_seldom(void)
{
    long before = time_off_cpu();
    usleep(2000);
    return time_off_cpu() - before;
}

APART static void *wait_for_good(void *unused)
{
    pause();
    return unused;
}

int main(void)
{
    long often = 0;
    long seldom = 0;
    pthread_t thread;
    prctl(PR_SET_TIMERSLACK, 1);
    for (int round = 0; round < 500; round++) {
        if (round == 100 && pthread_create(&thread, NULL, wait_for_good, NULL) != 0)
            return 1;
        often += wait_often();
        seldom += wait_seldom();
    }
    printf("%ld %ld\n", often / 1000, seldom / 1000);
    return 0;
}
