/* Works below a frame that is larger than any copy of the stack. Build it with frame pointers. */
#include <pthread.h>
#include <string.h>
#include <time.h>

#define APART __attribute__((noinline))

static volatile unsigned long sink;

APART static void spin(const char *buffer)
{
    for (clock_t end = clock() + CLOCKS_PER_SEC / 8; clock() < end;) {
        for (int i = 0; i < 100000; i++)
            sink += (unsigned long)buffer[0];
    }
}

APART static void large(void)
{
    char buffer[70000];
    memset(buffer, (int)sink, sizeof buffer);
    spin(buffer);
    sink++;
}

/* The kernel's chain goes from here straight to the caller of its caller. */
__attribute__((noinline, optimize("omit-frame-pointer"))) static void unlinked(void)
{
    large();
    sink++;
}

APART static void *linked(void *unused)
{
    spin("");
    large();
    unlinked();
    return unused;
}

int main(void)
{
    pthread_t thread;
    linked(NULL);
    return pthread_create(&thread, NULL, linked, NULL) || pthread_join(thread, NULL);
}
