#include "coreclr-plugin/precompiled.h"

#include "common/dotnet/line_table.h"
#include "common/dotnet/ready_to_run.h"
#include "coreclr-plugin/names.h"
#include "coreclr-plugin/profiling_api.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

struct loaded_image {
    uintptr_t module;
    struct pe_image image;
    struct metadata metadata;
    struct ready_to_run code;
    struct loaded_image *next;
};

static struct loaded_image *images;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static void tell_of_version(unsigned version)
{
    static atomic_bool has_told;
    if (version > READY_TO_RUN_NEWEST_VERSION && !atomic_exchange(&has_told, true))
        jitagent_warn("this .NET's ReadyToRun format is newer than those that jitagent reads, so "
                      "precompiled methods have no names");
}

void precompiled_add_image(uintptr_t module, const struct pe_image *image)
{
    struct loaded_image *loaded = image->laid_out ? calloc(1, sizeof *loaded) : NULL;
    if (!loaded)
        return;
    loaded->module = module;
    loaded->image = *image;
    if (!metadata_open(&loaded->metadata, pe_metadata(image)) ||
        !ready_to_run_open(&loaded->code, &loaded->image, &loaded->metadata)) {
        tell_of_version(loaded->code.major_version);
        free(loaded);
        return;
    }
    pthread_mutex_lock(&lock);
    loaded->next = images;
    images = loaded;
    pthread_mutex_unlock(&lock);
}

void precompiled_remove_module(uintptr_t module)
{
    pthread_mutex_lock(&lock);
    struct loaded_image **link = &images;
    while (*link && (*link)->module != module)
        link = &(*link)->next;
    struct loaded_image *loaded = *link;
    if (loaded) {
        *link = loaded->next;
        ready_to_run_close(&loaded->code);
        free(loaded);
    }
    pthread_mutex_unlock(&lock);
}

void precompiled_remove_all(void)
{
    while (images)
        precompiled_remove_module(images->module);
}

/* A generic instance may lie in another image than the one that defines the method. */
static struct jitagent_offset *find_code(uintptr_t entry, struct jitagent_code *code)
{
    for (struct loaded_image *loaded = images; loaded; loaded = loaded->next) {
        uintptr_t rva = entry - (uintptr_t)loaded->image.bytes.data;
        struct precompiled_range range;
        if (rva > UINT32_MAX || !ready_to_run_function_at(&loaded->code, (uint32_t)rva, &range) ||
            range.start != rva || !ready_to_run_method_of(&loaded->code, range.index, &range))
            continue;
        code->size = range.end - range.start;
        return ready_to_run_il_map(&loaded->code, range.index, &code->offset_count);
    }
    return NULL;
}

void precompiled_take_event(struct cursor payload)
{
    char buffer[2 * MANAGED_NAME_SIZE];
    struct text name = text_over(buffer, sizeof buffer);
    uintptr_t function = cursor_u64(&payload);
    struct cursor strings = payload;
    for (int ended = 0; ended < 3;)
        ended += cursor_u16(&payload) == 0;
    uintptr_t entry = cursor_u64(&payload);
    struct definition definition;
    uintptr_t type;
    if (!entry || get_function(function, &type, &definition) < 0)
        return;
    struct jitagent_code code = {
        .struct_size = sizeof code,
        .address = (const void *)entry,
        .name = name.data,
        .tier = "ReadyToRun",
        .kind = JITAGENT_KIND_PRECOMPILED,
        .flags = JITAGENT_CODE_READABLE,
        .module = definition.module,
        .method = function,
        .token = definition.token,
    };
    pthread_mutex_lock(&lock);
    struct jitagent_offset *offsets = find_code(entry, &code);
    pthread_mutex_unlock(&lock);
    code.offsets = offsets;
    if (code.size) {
        name_function(&name, function, strings);
        line_table_load_code(code);
    }
    free(offsets);
}
