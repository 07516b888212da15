/* Works with a saved frame pointer that leads to a protected page of its own stack, beyond any
 * sample's copy. */
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

static volatile unsigned long sink;

__attribute__((noipa)) static void mislead(void *page)
{
    void *volatile *link = __builtin_frame_address(0);
    void *saved = *link;
    *link = page;
    while (clock() < CLOCKS_PER_SEC / 5) {
        for (int i = 0; i < 1000000; i++)
            sink++;
    }
    *link = saved;
}

int main(void)
{
    char room[512 << 10];
    size_t size = (size_t)sysconf(_SC_PAGESIZE);
    memset(room, 0, sizeof room);
    char *page = (char *)((uintptr_t)(room + sizeof room / 2) & ~(size - 1));
    if (mprotect(page, size, PROT_NONE) != 0)
        return 1;
    mislead(page);
    return mprotect(page, size, PROT_READ | PROT_WRITE);
}
