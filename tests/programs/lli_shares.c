/* For lli: spends SECONDS of CPU time 6:3:1 in three functions, below a callback from libc. */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#define KEPT __attribute__((noinline))

static volatile unsigned long sink;

/* Each round waits for the one before, so its time does not depend on where the loop lies. */
#define SPIN(rounds)                                                                               \
    for (unsigned long i = 0, value = sink; i < (rounds); i++)                                     \
    (sink = value = value * value + i)

KEPT static void six(void)
{
    SPIN(600000); /* the loop of six */
}

KEPT static void three(void)
{
    SPIN(300000);
}

KEPT static void one(void)
{
    SPIN(100000);
}

KEPT static int compare(const void *left, const void *right)
{
    six(); /* the call of six */
    three();
    one();
    return *(const int *)left - *(const int *)right;
}

int main(int count, char **arguments)
{
    clock_t end = clock() + (clock_t)(strtod(arguments[count - 1], NULL) * CLOCKS_PER_SEC);
    do {
        int pair[] = {2, 1};
        qsort(pair, 2, sizeof *pair, compare);
    } while (clock() < end);
    puts("done");
    return 0;
}
