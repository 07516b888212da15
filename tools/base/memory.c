#include "tools/base/memory.h"

#include <stdarg.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

void out_of_memory(void)
{
    fputs("jitagent: error: out of memory\n", stderr);
    exit(1);
}

static void *checked(void *memory)
{
    if (!memory)
        out_of_memory();
    return memory;
}

/* Large tables are read at random, and huge pages spare most of their faults and TLB misses. */
static void *with_huge_pages(void *memory, size_t size)
{
    const uintptr_t page = (uintptr_t)getpagesize();
    uintptr_t start = (uintptr_t)memory & ~(page - 1);
    if (size >= (size_t)8 << 20)
        madvise((void *)start, align_up((uintptr_t)memory + size - start, page), MADV_HUGEPAGE);
    return memory;
}

void *allocate(size_t count, size_t size)
{
    return with_huge_pages(checked(calloc(LARGER(count, 1), LARGER(size, 1))), count * size);
}

void *allocate_raw(size_t size)
{
    return with_huge_pages(checked(malloc(LARGER(size, 1))), size);
}

void *copy_bytes(const void *bytes, size_t size)
{
    void *copy = allocate_raw(size);
    return size ? memcpy(copy, bytes, size) : copy;
}

char *copy_string(const char *string)
{
    return copy_bytes(string, strlen(string) + 1);
}

char *format_string(const char *format, ...)
{
    char *string;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&string, format, arguments);
    va_end(arguments);
    return checked(length < 0 ? NULL : string);
}

void *vector_grow(void *items, size_t *capacity, size_t needed, size_t item_size)
{
    *capacity = LARGER(LARGER(needed, 8), *capacity + *capacity / 2);
    items = checked(reallocarray(items, *capacity, item_size));
    return with_huge_pages(items, *capacity * item_size);
}

int compare_first_word(const void *left, const void *right)
{
    return COMPARE(*(const uint64_t *)left, *(const uint64_t *)right);
}
