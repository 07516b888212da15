#include "tools/symbols/missing.h"

#include "common/runtimes.h"

#include <fnmatch.h>

static const char *maker_server_of(const char *name)
{
    for (const struct runtime *runtime = runtimes; runtime < runtimes + runtime_count; runtime++) {
        for (size_t i = 0; i < COUNT_OF(runtime->runtime_files) && runtime->runtime_files[i]; i++) {
            if (fnmatch(runtime->runtime_files[i], name, 0) == 0)
                return runtime->symbol_server;
        }
    }
    return NULL;
}

static bool could_be_named(const struct profile *profile, const struct profile_code *code)
{
    return code->flags & CODE_IS_UNNAMED &&
           *profile_string(profile, profile->modules.items[code->module].build_id);
}

static double percent_of_time(const struct profile *profile)
{
    uint64_t all = 0;
    uint64_t unnamed = 0;
    vector_each (sample, &profile->samples) {
        if (profile->events.items[sample->event].view != VIEW_CPU)
            continue;
        uint32_t leaf = profile->stacks.nodes.items[sample->stack].label;
        all += profile_weight(profile, sample);
        if (could_be_named(profile, &profile->codes.items[profile->frames.items[leaf].code]))
            unnamed += profile_weight(profile, sample);
    }
    return all ? 100 * (double)unnamed / (double)all : 0;
}

struct missing_symbols find_missing_symbols(const struct profile *profile)
{
    struct missing_symbols missing = {.time_percent = percent_of_time(profile)};
    struct word_map places = {0};
    vector_each (frame, &profile->frames) {
        const struct profile_code *code = &profile->codes.items[frame->code];
        const struct profile_module *module = &profile->modules.items[code->module];
        if (!could_be_named(profile, code))
            continue;
        bool is_at_offset = code->flags & CODE_IS_AT_OFFSET;
        uint64_t place = word_map_get(&places, module->build_id);
        if (place && place <= missing.modules.count) {
            missing.modules.items[place - 1].needs_binary |= is_at_offset;
            continue;
        }
        struct missing_module added = {profile_string(profile, module->name),
                                       profile_string(profile, module->build_id), is_at_offset};
        vector_push(&missing.modules, added);
        word_map_put(&places, module->build_id, missing.modules.count);
        if (!missing.maker_server)
            missing.maker_server = maker_server_of(added.name);
    }
    word_map_free(&places);
    return missing;
}
