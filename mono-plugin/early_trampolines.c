#include "mono-plugin/early_trampolines.h"

#include "agent/include/jitagent.h"
#include "common/text.h"

#include <mono/utils/mono-publib.h>
#include <stdio.h>

/* Exported by every Mono, but in none of its headers. */
char *mono_pmip(void *address) __attribute__((weak));

enum {
    SEARCHED = 8192,
    STEP = 128, /* less than the size of any generic trampoline */
    NAME_SIZE = 64,
};

/* Mono describes one as " <0x41b20200 - generic_trampoline_jit trampoline>". */
static void name_at(uintptr_t address, char name[NAME_SIZE])
{
    static const char prefix[] = " - generic_trampoline_";
    char *description = mono_pmip((void *)address);
    const char *kind = description ? strstr(description, prefix) : NULL;
    name[0] = '\0';
    if (kind) {
        kind += strlen(prefix);
        snprintf(name, NAME_SIZE, "[trampoline: generic %.*s]", (int)strcspn(kind, " >"), kind);
    }
    mono_free(description);
}

/* The last address with that name on the way from `inside` to `outside`. */
static uintptr_t find_edge(const char *name, uintptr_t inside, uintptr_t outside)
{
    for (uintptr_t middle; (middle = (inside + outside) / 2) != inside && middle != outside;) {
        char found[NAME_SIZE];
        name_at(middle, found);
        *(strcmp(found, name) == 0 ? &inside : &outside) = middle;
    }
    return inside;
}

void log_early_trampolines(uintptr_t first_reported)
{
    if (!mono_pmip || first_reported < 2 * SEARCHED)
        return;
    for (uintptr_t address = first_reported - SEARCHED; address < first_reported; address += STEP) {
        char name[NAME_SIZE];
        name_at(address, name);
        if (!*name)
            continue;
        uintptr_t start = find_edge(name, address, address - STEP);
        address = find_edge(name, address, first_reported);
        struct jitagent_code code = {
            .struct_size = sizeof code,
            .address = (const void *)start,
            .size = address + 1 - start,
            .name = name,
            .tier = "trampoline",
            .kind = JITAGENT_KIND_STUB,
        };
        jitagent_code_load(&code);
    }
}
