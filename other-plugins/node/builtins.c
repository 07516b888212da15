#include "other-plugins/node/builtins.h"

#include "common/basics.h"
#include "common/text.h"
#include "other-plugins/node/v8.h"

#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void builtins_add(struct builtins *builtins, const struct jitagent_code *code)
{
    if (builtins->count == builtins->capacity) {
        size_t capacity = 2 * builtins->capacity + 1024;
        struct jitagent_code *grown = realloc(builtins->items, capacity * sizeof *grown);
        if (grown)
            *builtins = (struct builtins){grown, builtins->count, capacity};
    }
    char *name = builtins->count < builtins->capacity ? strdup(code->name) : NULL;
    if (!name) {
        jitagent_code_load(code);
        return;
    }
    builtins->items[builtins->count] = *code;
    builtins->items[builtins->count++].name = name;
}

/* The copy is a mapping of its own in the isolate's range, which begins as the originals do.
 * Returns how much can be read there without a gap, or 0. */
static size_t find_copy(void *isolate, const struct jitagent_code *first, const char **copy)
{
    const size_t compared = SMALLER(first->size, 4096); /* no mapping is smaller */
    const char *range = NULL;
    size_t range_size = 0;
    if (v8.code_range)
        v8.code_range(isolate, &range, &range_size);
    FILE *mappings = range_size ? fopen("/proc/self/maps", "re") : NULL;
    char *line = NULL;
    size_t size = 0;
    for (size_t capacity = 0; mappings && getline(&line, &capacity, mappings) > 0;) {
        char *rest;
        uintptr_t start = strtoull(line, &rest, 16);
        uintptr_t end = strtoull(rest + 1, &rest, 16);
        if (start - (uintptr_t)range >= range_size || !starts_with(rest, " r"))
            continue;
        if (!size && memcmp((const void *)start, first->address, compared) == 0)
            *copy = (const char *)start;
        if (*copy && start == (uintptr_t)*copy + size)
            size += end - start;
    }
    free(line);
    if (mappings)
        fclose(mappings);
    return size;
}

void builtins_log(struct builtins *builtins, void *isolate)
{
    static _Atomic uintptr_t first_originals;
    const struct jitagent_code *first = NULL;
    for (size_t i = 0; i < builtins->count; i++) {
        if (!first || (uintptr_t)builtins->items[i].address < (uintptr_t)first->address)
            first = &builtins->items[i];
    }
    if (!first) {
        free(builtins->items);
        return;
    }
    uintptr_t originals = (uintptr_t)first->address;
    /* The first isolate is the main thread's, which outlives the others. */
    uintptr_t logged = 0;
    atomic_compare_exchange_strong(&first_originals, &logged, originals);

    const char *copy = NULL;
    size_t copy_size = find_copy(isolate, first, &copy);
    for (size_t i = 0; i < builtins->count; i++) {
        struct jitagent_code code = builtins->items[i];
        if (logged != originals)
            jitagent_code_load(&code);
        size_t offset = (uintptr_t)code.address - originals;
        if (copy && (uintptr_t)copy != originals && offset + code.size <= copy_size &&
            memcmp(copy + offset, code.address, code.size) == 0) {
            code.address = copy + offset;
            jitagent_code_load(&code);
        }
        free((char *)code.name);
    }
    free(builtins->items);
}
