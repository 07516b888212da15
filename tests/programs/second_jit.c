/* A library with a JIT of its own, which names its one function in a perf map. */
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#if defined(__x86_64__)
static const unsigned char count_down[] = {0x48, 0xff, 0xcf, 0x75, 0xfb, 0xc3};
#else
static const unsigned count_down[] = {0xf1000400, 0x54ffffe1, 0xd65f03c0};
#endif

void run_guest(void);
void run_guest(void)
{
    char *code =
        mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    memcpy(code, count_down, sizeof count_down);
    __builtin___clear_cache(code, code + sizeof count_down);
    char path[64];
    snprintf(path, sizeof path, "/tmp/perf-%d.map", getpid());
    FILE *map = fopen(path, "w");
    fprintf(map, "%lx %zx guest_function\n", (unsigned long)code, sizeof count_down);
    fclose(map);
    printf("%d\n", getpid());
    for (clock_t end = clock() + CLOCKS_PER_SEC / 2; clock() < end;)
        ((void (*)(long))code)(1000000);
}
