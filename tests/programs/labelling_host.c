/* Works under labels, in functions whose names say which labels are right.
 * usage: labelling_host MODE [SECONDS] */
#include "agent/include/jitagent.h"
#include "agent/include/jitagent_events.h"
#include "common/basics.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define WORK(name)                                                                                 \
    __attribute__((noipa)) static void name(unsigned rounds)                                       \
    {                                                                                              \
        for (volatile unsigned i = 0; i < rounds; i++)                                             \
            continue;                                                                              \
    }
WORK(for_cart)
WORK(for_search)
WORK(for_nobody)
WORK(for_tenant)
WORK(in_child)

static double seconds = 0.4;

static double cpu_seconds(void)
{
    return (double)clock_now(CLOCK_THREAD_CPUTIME_ID) / 1e9;
}

static void work_for(void (*work)(unsigned), double length)
{
    for (double end = cpu_seconds() + length; cpu_seconds() < end;)
        work(200000);
}

static void serve(unsigned rounds, double length)
{
    static _Atomic uint64_t requests;
    for (double end = cpu_seconds() + length; cpu_seconds() < end;) {
        for (unsigned done = 0; done < 100000; done += rounds) {
            jitagent_label("endpoint", "GET /cart/{n:range(1,9)}");
            jitagent_label_number("request", ++requests);
            for_cart(3 * rounds);
            jitagent_label("request", NULL);
            jitagent_label("endpoint", "GET /search");
            for_search(rounds);
            jitagent_labels_clear();
            for_nobody(rounds);
        }
    }
}

static void *serve_fast(void *unused)
{
    serve(3000, seconds);
    return unused;
}

/* Its one label has to outlive every segment of the log. */
static void *serve_tenant(void *unused)
{
    jitagent_label("tenant", "<a>;\033b");
    work_for(for_tenant, seconds);
    return unused;
}

static void *leave_a_label(void *unused)
{
    jitagent_label("tenant", "gone");
    return unused;
}

static void run_threads(void *(*first)(void *), void *(*second)(void *))
{
    pthread_t threads[2];
    pthread_create(&threads[0], NULL, first, NULL);
    pthread_create(&threads[1], NULL, second, NULL);
    pthread_join(threads[0], NULL);
    pthread_join(threads[1], NULL);
}

static void print_status(const char *field)
{
    char line[256];
    FILE *status = fopen("/proc/self/status", "re");
    while (status && fgets(line, sizeof line, status)) {
        if (strncmp(line, field, strlen(field)) == 0)
            fputs(line, stdout);
    }
    if (status)
        fclose(status);
}

static void fork_while_busy(void)
{
    serve(3000, seconds / 4);
    jitagent_label("tenant", "parent");
    if (fork() == 0) {
        work_for(in_child, seconds / 4);
        serve(3000, seconds);
        exit(0);
    }
    work_for(for_tenant, seconds / 4);
    wait(NULL);
}

static void misuse(void)
{
    char text[400];
    memset(text, 'x', sizeof text - 1);
    text[sizeof text - 1] = '\0';
    errno = EDOM;
    printf("%d %d %d %d", jitagent_label(NULL, "a"), jitagent_label("", "a"),
           jitagent_label("a=b", "a"), jitagent_label(text, "a"));
    printf(" %d %d %d", jitagent_fact(256, "", 0), jitagent_fact(1, text, JITAGENT_MAX_FACT + 1),
           jitagent_label("long", text));
    int accepted = 0;
    for (int i = 0; i < 40; i++) {
        snprintf(text, sizeof text, "key%d", i);
        accepted += jitagent_label_number(text, UINT64_MAX) == 0;
    }
    printf(" %d %d\n", accepted, errno == EDOM);
    work_for(for_tenant, seconds / 4);
}

static void measure(void)
{
    const int changes = 2000000;
    uint64_t start = clock_now(CLOCK_PROCESS_CPUTIME_ID);
    for (int i = 0; i < changes; i++)
        jitagent_label_number("request", (uint64_t)i);
    printf("%f\n", (double)(clock_now(CLOCK_PROCESS_CPUTIME_ID) - start) / changes);
    start = clock_now(CLOCK_PROCESS_CPUTIME_ID);
    for (int i = 0; i < changes / 10; i++)
        jitagent_event(&(struct jitagent_event){sizeof(struct jitagent_event),
                                                .type = JITAGENT_EVENT_LOCK, .weight = 1});
    printf("%f\n", (double)(clock_now(CLOCK_PROCESS_CPUTIME_ID) - start) / changes * 10);
}

int main(int count, char **arguments)
{
    const char *mode = count > 1 ? arguments[1] : "";
    seconds = count > 2 ? strtod(arguments[2], NULL) : seconds;
    if (strcmp(mode, "slow") == 0) {
        serve(10000000, seconds);
        print_status("Threads:");
        fflush(stdout);
        kill(getpid(), SIGKILL);
    } else if (strcmp(mode, "fast") == 0) {
        run_threads(serve_fast, serve_tenant);
    } else if (strcmp(mode, "killed") == 0) {
        serve(3000, seconds);
        jitagent_label("endpoint", "last");
        work_for(for_tenant, 0.003);
        kill(getpid(), SIGKILL);
    } else if (strcmp(mode, "restart") == 0) {
        jitagent_label("tenant", "before");
        work_for(for_tenant, seconds / 4);
        jitagent_stop();
        work_for(for_nobody, seconds / 4);
        serve(100000, seconds);
    } else if (strcmp(mode, "threads") == 0) {
        for (int i = 0; i < 2000; i++)
            run_threads(leave_a_label, leave_a_label);
        print_status("VmRSS:");
    } else if (strcmp(mode, "fork") == 0) {
        fork_while_busy();
    } else if (strcmp(mode, "misuse") == 0) {
        misuse();
    } else if (strcmp(mode, "measure") == 0) {
        measure();
    } else {
        return 2;
    }
    return 0;
}
