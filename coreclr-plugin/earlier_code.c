#include "coreclr-plugin/earlier_code.h"

#include "agent/include/jitagent.h"
#include "common/basics.h"
#include "coreclr-plugin/code_events.h"
#include "coreclr-plugin/event_sources.h"
#include "coreclr-plugin/names.h"
#include "coreclr-plugin/profiling_api.h"

#include <pthread.h>
#include <search.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    CODE_ALIGNMENT = 16,
    MOST_NAPS = 20,
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static atomic_bool is_walking;
static atomic_uint waiting; /* threads of the program that want the lock */
static void *avoided;       /* a tree whose keys are the values themselves */

static int compare_values(const void *left, const void *right)
{
    return (left > right) - (left < right);
}

void earlier_code_begin(void)
{
    is_walking = true;
}

void earlier_code_avoid(uintptr_t module_or_address)
{
    if (!is_walking)
        return;
    waiting++;
    pthread_mutex_lock(&lock);
    waiting--;
    if (is_walking && !tsearch((void *)module_or_address, &avoided, compare_values))
        is_walking = false; /* without the memory to be careful, the walk ends */
    pthread_mutex_unlock(&lock);
}

/* A mutex is not fair: the walk would take it again before the waiter has woken. */
static void lock_after_others(void)
{
    for (int naps = 0; waiting && naps < MOST_NAPS; naps++)
        nanosleep(&(struct timespec){.tv_nsec = 50000}, NULL);
    pthread_mutex_lock(&lock);
}

static bool may_touch(uintptr_t module_or_address)
{
    return is_walking && !tfind((void *)module_or_address, &avoided, compare_values);
}

static void log_modules(void)
{
    struct com_object *modules = NULL;
    if (enumerate_modules(&modules) < 0 || !modules)
        return;
    for (uintptr_t module; next_module(modules, &module);) {
        lock_after_others();
        uintptr_t assembly = may_touch(module) ? assembly_of_module(module) : 0;
        if (assembly) {
            on_module_load(module, assembly);
            event_sources_find_in(module);
        }
        pthread_mutex_unlock(&lock);
    }
    release_object(modules);
}

/* Its signature refers to the runtime's own memory, so the parameters stay unnamed. */
static void name_dynamic_method(struct text *name, uintptr_t function, uintptr_t *module)
{
    uint16_t wide[1024] = {0};
    struct cursor utf16 = cursor_over(wide, sizeof wide);
    if (get_dynamic_function(function, module, wide, COUNT_OF(wide)) >= 0)
        text_add_utf16(name, &utf16);
    text_add(name, name->length ? "(...)" : "[method of an emitted assembly]");
}

static void log_method(uintptr_t function, struct code_range range)
{
    /* mov rax, [rbp]; push rax: OSR code links its frame to the one that it takes over. */
    static const uint8_t osr_entry[] = {0x48, 0x8b, 0x45, 0x00, 0x50};
    char buffer[2 * MANAGED_NAME_SIZE];
    struct text name = text_over(buffer, sizeof buffer);
    struct definition definition = {0};
    uintptr_t type;
    bool is_dynamic = is_dynamic_function(function);
    if (!is_dynamic &&
        (get_function(function, &type, &definition) < 0 || !may_touch(definition.module)))
        return;
    if (is_dynamic || !name_from_metadata(&name, function, (struct cursor){0}))
        name_dynamic_method(&name, function, &definition.module);
    bool is_osr = range.size > sizeof osr_entry &&
                  memcmp((void *)range.start, osr_entry, sizeof osr_entry) == 0;
    struct jitagent_code code = {
        .struct_size = sizeof code,
        .address = (const void *)range.start,
        .size = range.size,
        .name = name.data,
        .tier = is_osr ? "Tier1-OSR" : "JIT",
        .kind = starts_with(name.data, "IL_STUB_") ? JITAGENT_KIND_STUB
                : is_osr || is_dynamic             ? JITAGENT_KIND_OPTIMIZED
                                                   : JITAGENT_KIND_UNKNOWN,
        .flags = is_osr ? JITAGENT_CODE_OSR : 0,
        .module = definition.module,
        .method = function,
        .token = definition.token,
    };
    jitagent_code_load(&code);
}

static void walk_heap(uintptr_t start, uintptr_t end)
{
    for (uintptr_t address = start; address < end && is_walking; address += CODE_ALIGNMENT) {
        uintptr_t function = 0;
        struct code_range range;
        lock_after_others();
        if (function_at(address, &function) >= 0 && function && may_touch(address) &&
            code_range_at(address, &range) && range.start == address) {
            log_method(function, range);
            address += align_up(range.size, CODE_ALIGNMENT) - CODE_ALIGNMENT;
        }
        pthread_mutex_unlock(&lock);
    }
}

/* Code heaps are double-mapped or, where W^X is off, anonymous and writable. Anonymous code that is
 * not writable may be a ReadyToRun image from a compressed bundle, and the runtime crashes when it
 * is asked about an address between the methods of such an image. */
static void walk_heaps(void)
{
    FILE *maps = fopen("/proc/self/maps", "re");
    char line[512];
    while (maps && fgets(line, sizeof line, maps)) {
        char *rest;
        uintptr_t start = strtoull(line, &rest, 16);
        uintptr_t end = *rest == '-' ? strtoull(rest + 1, &rest, 16) : 0;
        if (end && strlen(rest) > 4 && rest[3] == 'x' &&
            (strstr(rest, "/memfd:doublemapper") || (rest[2] == 'w' && !strpbrk(rest, "/["))))
            walk_heap(start, end);
    }
    if (maps)
        fclose(maps);
}

static void keep(void *unused)
{
    (void)unused;
}

void earlier_code_log(void)
{
    /* What was on its way out before events started gets the time to go. */
    nanosleep(&(struct timespec){.tv_nsec = 20 * NANOSECONDS_PER_MILLISECOND}, NULL);
    log_modules();
    walk_heaps();
    pthread_mutex_lock(&lock);
    is_walking = false;
    tdestroy(avoided, keep);
    avoided = NULL;
    pthread_mutex_unlock(&lock);
}
