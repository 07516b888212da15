/* An allocator of the host's own, and a touchy one: it aborts on memory that is not its own, and on
 * a call before its constructor has run. With COMPILE_IN_MALLOC it calls the agent from inside the
 * agent, as a JIT would whose allocator is itself compiled lazily. */
#include "agent/include/jitagent.h"

#include <errno.h>
#include <malloc.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#pragma weak jitagent_code_unload

void host_is_in_agent(bool is_inside);

static _Alignas(4096) char arena[512 << 20];
static atomic_size_t used;
static bool is_ready;
static bool compiles;
static _Thread_local bool is_in_agent __attribute__((tls_model("initial-exec")));

__attribute__((constructor)) static void begin(void)
{
    is_ready = true;
    compiles = getenv("COMPILE_IN_MALLOC") != NULL;
}

void host_is_in_agent(bool is_inside)
{
    is_in_agent = is_inside;
}

static void *take(size_t alignment, size_t size)
{
    if (!is_ready && getenv("MALLOC_STARTS_LATE"))
        abort();
    if (compiles && is_in_agent && jitagent_code_unload(arena, 1) != -EBUSY)
        abort();
    size_t start = atomic_fetch_add(&used, (size + 2 * alignment + 15) & ~(size_t)15);
    start = (start + sizeof size + alignment - 1) & ~(alignment - 1);
    if (size > sizeof arena || start + size > sizeof arena)
        abort();
    memcpy(arena + start - sizeof size, &size, sizeof size);
    return arena + start;
}

size_t malloc_usable_size(void *memory)
{
    size_t size = 0;
    if (memory && (uintptr_t)memory - (uintptr_t)arena >= sizeof arena)
        abort();
    if (memory)
        memcpy(&size, (char *)memory - sizeof size, sizeof size);
    return size;
}

void free(void *memory)
{
    size_t size = malloc_usable_size(memory);
    if (size)
        memset(memory, 0xdd, size);
}

void *malloc(size_t size)
{
    return memset(take(16, size), 0xaa, size);
}

void *calloc(size_t count, size_t size)
{
    return take(16, count * size);
}

void *realloc(void *memory, size_t size)
{
    size_t old_size = malloc_usable_size(memory);
    void *moved = take(16, size);
    if (memory)
        memcpy(moved, memory, old_size < size ? old_size : size);
    free(memory);
    return moved;
}

void *memalign(size_t alignment, size_t size)
{
    return take(alignment < 16 ? 16 : alignment, size);
}

void *aligned_alloc(size_t alignment, size_t size)
{
    return memalign(alignment, size);
}

int posix_memalign(void **memory, size_t alignment, size_t size)
{
    *memory = memalign(alignment, size);
    return 0;
}
