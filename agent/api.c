/* The functions of jitagent.h: check the arguments, take the lock, feed the log and the sinks. */
#include "agent/include/jitagent.h"

#include "agent/code_log.h"
#include "agent/lock.h"
#include "agent/sinks/sink.h"
#include "agent/warning.h"
#include "common/cursor.h"

#include <errno.h>
#include <stdatomic.h>
#include <stdio.h>

static const struct sink *const sinks[] = {&perf_map_sink, &jitdump_sink, &image_sink};

static struct config config;
static bool configured;
static bool config_is_final;

static void configure(void)
{
    if (!configured)
        config_read_environment(&config);
    configured = true;
}

static bool is_on(const struct sink *sink)
{
    return config.outputs & sink->output;
}

#define TELL_SINKS(hook, ...)                                                                      \
    for (size_t sink = 0; sink < COUNT_OF(sinks); sink++) {                                        \
        if (is_on(sinks[sink]) && sinks[sink]->hook)                                               \
            sinks[sink]->hook(__VA_ARGS__);                                                        \
    }

/* Files are made with the first record, so that a process that never compiles leaves none. */
static void open_outputs(void)
{
    configure();
    config_is_final = true;
    code_log_open(&config);
    for (size_t i = 0; i < COUNT_OF(sinks); i++) {
        if (is_on(sinks[i]))
            sinks[i]->open(&config, code_log_identity());
    }
    lock_mark_process_ready(true);
}

static int drop(int result)
{
    static atomic_bool told_invalid;
    static atomic_bool told_busy;
    code_log_count_drop(result != -EBUSY);
    if (result == -EINVAL && !atomic_exchange(&told_invalid, true))
        warning("ignoring a call without an address, size, name or id");
    if (result == -EBUSY && !atomic_exchange(&told_busy, true))
        warning("a thread is stuck inside the agent; some code will have no name");
    return result;
}

/* Returns 0 with the lock held and the outputs open. `lock_leave` must follow in any case. */
static int begin(struct entry *entry, bool arguments_are_valid)
{
    if (!lock_enter(entry))
        return drop(-EBUSY);
    if (!lock_process_is_ready())
        open_outputs();
    return arguments_are_valid ? 0 : drop(-EINVAL);
}

/* Copies a structure of the caller's, which may come from an older or a newer header. */
static void copy_argument(void *own, size_t own_size, const size_t *given)
{
    size_t size = given ? *given : 0;
    struct cursor cursor = cursor_over(given, size);
    cursor_copy_sized(&cursor, own, own_size, size);
}

static bool is_range(const void *address, size_t size)
{
    return address && size && size <= UINTPTR_MAX - (uintptr_t)address;
}

static bool lines_have_files(const struct jitagent_code *code)
{
    for (uint32_t i = 0; code->lines && i < code->line_count; i++) {
        if (!code->lines[i].file)
            return false;
    }
    return true;
}

int jitagent_start(const char *runtime, const char *options)
{
    struct entry entry;
    int result = lock_enter(&entry) ? 0 : drop(-EBUSY);
    if (result == 0 && !config_is_final) {
        configure();
        snprintf(config.runtime, sizeof config.runtime, "%s", runtime ? runtime : "");
        config_apply_options(&config, options ? options : "");
    }
    lock_leave(&entry);
    return result;
}

void jitagent_stop(void)
{
    struct entry entry;
    if (lock_enter(&entry) && lock_process_is_ready()) {
        lock_mark_process_ready(false);
        code_log_close();
        for (size_t i = 0; i < COUNT_OF(sinks); i++) {
            if (is_on(sinks[i]) && sinks[i]->close)
                sinks[i]->close();
        }
        configured = config_is_final = false;
    }
    lock_leave(&entry);
}

unsigned jitagent_wishes(void)
{
    struct entry entry;
    unsigned wishes = 0;
    if (lock_enter(&entry)) {
        configure();
        wishes = config.wants_lines ? JITAGENT_WANTS_OFFSETS : 0;
        for (size_t i = 0; i < COUNT_OF(sinks); i++)
            wishes |= is_on(sinks[i]) ? sinks[i]->wishes : 0;
    }
    lock_leave(&entry);
    return wishes;
}

int jitagent_module_load(const struct jitagent_module *module)
{
    struct jitagent_module own;
    copy_argument(&own, sizeof own, (const size_t *)module);
    struct entry entry;
    int result = begin(&entry, own.id && own.name);
    if (result == 0) {
        result = code_log_module_load(&own);
        TELL_SINKS(module_load, &own);
    }
    lock_leave(&entry);
    return result;
}

int jitagent_module_unload(uint64_t id)
{
    struct entry entry;
    int result = begin(&entry, id != 0);
    if (result == 0) {
        TELL_SINKS(module_unloading, id);
        result = code_log_module_unload(id);
    }
    lock_leave(&entry);
    return result;
}

int jitagent_code_load(const struct jitagent_code *code)
{
    struct jitagent_code own;
    copy_argument(&own, sizeof own, (const size_t *)code);
    struct entry entry;
    int result =
        begin(&entry, is_range(own.address, own.size) && own.name && lines_have_files(&own));
    if (result == 0) {
        result = code_log_code_load(&own);
        TELL_SINKS(code_load, &own);
    }
    lock_leave(&entry);
    return result;
}

int jitagent_code_offsets(const void *address, const struct jitagent_offset *offsets, size_t count)
{
    struct entry entry;
    int result = begin(&entry, is_range(address, 1) && offsets);
    if (result == 0)
        result = code_log_code_offsets(address, offsets, count);
    lock_leave(&entry);
    return result;
}

int jitagent_code_unload(const void *address, size_t size)
{
    struct entry entry;
    int result = begin(&entry, is_range(address, size));
    if (result == 0) {
        TELL_SINKS(code_unloading, address, size);
        result = code_log_code_unload(address, size);
    }
    lock_leave(&entry);
    return result;
}

void jitagent_warn(const char *message)
{
    int saved_errno = errno;
    warning("%s", message ? message : "");
    errno = saved_errno;
}

static void wind_down(bool is_exit)
{
    static bool has_shut_down;
    struct entry entry;
    if (!lock_process_is_ready())
        return;
    bool locked = lock_enter(&entry);
    for (size_t i = 0; locked && i < COUNT_OF(sinks); i++) {
        if (is_on(sinks[i]) && sinks[i]->shutdown && !has_shut_down)
            sinks[i]->shutdown();
        if (is_on(sinks[i]) && sinks[i]->exit && is_exit)
            sinks[i]->exit();
    }
    has_shut_down |= locked;
    lock_leave(&entry);
}

void jitagent_shutdown(void)
{
    wind_down(false);
}

__attribute__((destructor)) static void on_exit_of_process(void)
{
    wind_down(true);
}
