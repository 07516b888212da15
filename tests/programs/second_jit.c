/* A library with a JIT of its own, which names its one function in a perf map. */
#include "tests/programs/machine_code.h"

#include <stdio.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

void run_guest(void);
void run_guest(void)
{
    char *code =
        mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    copy_code(code, count_down, sizeof count_down);
    char path[64];
    snprintf(path, sizeof path, "/tmp/perf-%d.map", getpid());
    FILE *map = fopen(path, "w");
    fprintf(map, "%lx %zx guest_function\n", (unsigned long)code, sizeof count_down);
    fclose(map);
    printf("%d\n", getpid());
    for (clock_t end = clock() + CLOCKS_PER_SEC / 2; clock() < end;)
        ((void (*)(long))code)(1000000);
}
