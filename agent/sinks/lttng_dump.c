#include "agent/sinks/lttng_dump.h"

#include "agent/log/replay.h"
#include "common/basics.h"

#include <search.h>

/* A large program has more code than LTTng's buffers hold, and they are emptied by a daemon. */
enum {
    PAUSE_MILLISECONDS = 2,
    MOST_PAUSES = 500,
    CODES_BETWEEN_PAUSES = 1000,
};

/* twalk passes no context. */
static _Thread_local struct dump {
    const struct lttng_provider *provider;
    const void *session;
    uint64_t count;
    unsigned pauses;
    bool has_lost;
} * dump;

static bool pause_for_daemon(void)
{
    if (dump->pauses == MOST_PAUSES)
        return false;
    dump->pauses++;
    nanosleep(&(struct timespec){.tv_nsec = PAUSE_MILLISECONDS * NANOSECONDS_PER_MILLISECOND},
              NULL);
    return true;
}

static void dump_method(const void *node, VISIT visit, int depth)
{
    (void)depth;
    const struct image_method *method = *(struct image_method *const *)node;
    if ((visit != postorder && visit != leaf) || method->freed)
        return;
    const struct code_record *record = &method->record;
    const struct jitagent_code code = {
        .struct_size = sizeof code,
        .address = (const void *)(uintptr_t)record->code.address,
        .size = record->code.size,
        .name = record->name,
        .tier = record->tier,
        .module = record->code.module,
        .method = record->code.method,
        .token = record->code.token,
    };
    bool written;
    do
        written = dump->provider->dump_code(dump->session, &code, record->time);
    while (!written && dump->session && pause_for_daemon()); /* with several, some have it now */
    dump->has_lost |= !written;
    if (++dump->count % CODES_BETWEEN_PAUSES == 0)
        pause_for_daemon();
}

static void dump_modules(const struct image *image)
{
    for (const struct image_module *module = image->modules; module; module = module->earlier) {
        const struct jitagent_module loaded = {
            .struct_size = sizeof loaded,
            .id = module->record.module.id,
            .name = module->record.name,
            .path = module->record.path,
        };
        if (module->record.type == JITAGENT_LOG_MODULE_LOAD)
            dump->provider->dump_module(dump->session, &loaded);
    }
}

void lttng_dump(const struct lttng_provider *provider, const void *session)
{
    if (!provider->dump_begin(session))
        return;
    struct dump state = {.provider = provider, .session = session};
    struct replay replay;
    dump = &state;
    replay_begin(&replay);
    dump_modules(&replay.image);
    twalk(replay.image.tree, dump_method);
    provider->dump_end(session, state.count,
                       !state.has_lost && !replay.is_partial && !replay.image.out_of_memory);
    replay_end(&replay);
    dump = NULL;
}
