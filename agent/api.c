/* The functions of jitagent.h and jitagent_events.h: check the arguments, take the lock, feed the
 * log and the sinks. */
#include "agent/include/jitagent.h"

#include "agent/host/lock.h"
#include "agent/host/warning.h"
#include "agent/log/code_log.h"
#include "agent/log/event_log.h"
#include "agent/log/keeper.h"
#include "agent/log/log_file.h"
#include "agent/outputs.h"
#include "agent/recorders.h"
#include "agent/sinks/moved_code.h"
#include "agent/sinks/sink.h"
#include "agent/visits.h"
#include "common/cursor.h"
#include "common/event_names.h"

#include <errno.h>
#include <stdatomic.h>
#include <stdio.h>

static void (*_Atomic watcher)(void);

static int drop(int result)
{
    static atomic_bool told_invalid;
    static atomic_bool told_busy;
    log_file_count_drop(result != -EBUSY);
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
        outputs_open();
    event_log_store_drops();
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

unsigned jitagent_version(void)
{
    return JITAGENT_API_VERSION;
}

int jitagent_start(const char *runtime, const char *options)
{
    struct entry entry;
    int result = lock_enter(&entry) ? 0 : drop(-EBUSY);
    if (result == 0 && !outputs_are_settled()) {
        outputs_configure();
        snprintf(agent_config.runtime, sizeof agent_config.runtime, "%s", runtime ? runtime : "");
        config_apply_options(&agent_config, options ? options : "");
    }
    lock_leave(&entry);
    return result;
}

void jitagent_stop(void)
{
    struct entry entry;
    if (lock_enter(&entry) && lock_process_is_ready())
        outputs_close();
    lock_leave(&entry);
}

unsigned jitagent_wishes(void)
{
    struct entry entry;
    unsigned wishes = 0;
    if (lock_enter(&entry)) {
        outputs_configure();
        wishes = agent_config.wants_lines ? JITAGENT_WANTS_OFFSETS : 0;
        for (size_t i = 0; i < COUNT_OF(sinks); i++)
            wishes |= sink_is_on(sinks[i]) ? sinks[i]->wishes : 0;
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
        if (!(own.flags & JITAGENT_CODE_BYTECODE))
            TELL_SINKS(code_load, &own);
    }
    lock_leave(&entry);
    if (entry.locked)
        keeper_start_if_due();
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

int jitagent_code_frames(const struct jitagent_code *code)
{
    struct jitagent_code own;
    copy_argument(&own, sizeof own, (const size_t *)code);
    struct entry entry;
    int result = begin(&entry, is_range(own.address, 1) && own.functions);
    if (result == 0)
        result = code_log_code_frames(&own);
    lock_leave(&entry);
    return result;
}

int jitagent_code_move(const void *from, const void *to, size_t size)
{
    struct entry entry;
    int result = begin(&entry, is_range(from, size) && is_range(to, size));
    if (result == 0)
        result = code_log_code_move(from, to, size);
    bool is_wanted = false;
    for (size_t i = 0; result == 0 && i < COUNT_OF(sinks); i++)
        is_wanted |= sink_is_on(sinks[i]) && sinks[i]->code_load;
    struct jitagent_code moved;
    if (is_wanted && moved_code_describe(to, size, &moved)) {
        TELL_SINKS(code_left, from, size);
        TELL_SINKS(code_load, &moved);
    }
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

static void add_providers(struct text *providers, const char *list)
{
    text_add(providers, providers->length && *list ? "," : "");
    text_add(providers, list);
}

void jitagent_event_wishes(struct jitagent_event_wishes *wishes)
{
    struct jitagent_event_wishes own = {0};
    struct text providers = text_over(own.providers, sizeof own.providers);
    struct entry entry;
    if (lock_enter(&entry)) {
        outputs_configure();
        own.groups = outputs_event_groups();
        for (size_t i = 0; i < COUNT_OF(sinks); i++)
            own.wants_raw |= sink_is_on(sinks[i]) && sinks[i]->raw_event;
        if (lock_process_is_ready())
            TELL_SINKS(demand, &own.groups, &providers);
        add_providers(&providers, agent_config.recorder ? "" : agent_config.providers);
        each_recorder (recorder)
            add_providers(&providers, recorder->wishes.providers);
    }
    lock_leave(&entry);
    own.struct_size = wishes ? wishes->struct_size : 0;
    if (wishes)
        memcpy(wishes, &own, SMALLER(own.struct_size, sizeof own));
}

void jitagent_event_watch(void (*changed)(void))
{
    struct entry entry;
    bool locked = lock_enter(&entry);
    /* An output knows what its reader wants only once it is open. */
    for (size_t i = 0; locked && changed && i < COUNT_OF(sinks); i++) {
        outputs_configure();
        if (sink_is_on(sinks[i]) && sinks[i]->demand && !lock_process_is_ready())
            outputs_open();
    }
    watcher = changed;
    lock_leave(&entry);
}

void sink_demand_changed(void)
{
    void (*changed)(void) = watcher;
    if (changed)
        changed();
}

void jitagent_event_visit(const char *options)
{
    int saved_errno = errno;
    struct config wishes = {0};
    config_apply_options(&wishes, options ? options : "");
    visit_begin(&wishes, false);
    sink_demand_changed();
    errno = saved_errno;
}

int jitagent_event_admit(uint32_t type)
{
    return jitagent_event_admit_kind(type, 0);
}

int jitagent_event_admit_kind(uint32_t type, uint64_t kind)
{
    int saved_errno = errno;
    bool is_admitted = event_type_is_known(type) && event_log_admit(type, kind);
    errno = saved_errno;
    return is_admitted;
}

static bool fields_are_valid(const struct jitagent_event *event)
{
    for (uint32_t i = 0; i < event->field_count; i++) {
        const struct jitagent_field *field = &event->fields[i];
        if (!field->name || field->kind >= JITAGENT_FIELD_KIND_COUNT ||
            (field->kind == JITAGENT_FIELD_TEXT && !field->text))
            return false;
    }
    return true;
}

/* An event that is lost takes no name from any code, so it is counted apart from those. */
int jitagent_event(const struct jitagent_event *event)
{
    static atomic_bool told_invalid;
    struct jitagent_event own;
    copy_argument(&own, sizeof own, (const size_t *)event);
    own.start = own.start ? own.start : clock_now(CLOCK_MONOTONIC);
    own.flags |= own.frame_count > JITAGENT_MAX_EVENT_FRAMES ? JITAGENT_EVENT_STACK_IS_CUT : 0;
    own.frame_count = own.frames ? SMALLER(own.frame_count, JITAGENT_MAX_EVENT_FRAMES) : 0;
    own.field_count = own.fields ? SMALLER(own.field_count, JITAGENT_MAX_EVENT_FIELDS) : 0;
    if (!event_type_is_known(own.type) || !fields_are_valid(&own)) {
        if (!atomic_exchange(&told_invalid, true))
            jitagent_warn("ignoring an event of no known type, or with a field that is incomplete");
        return -EINVAL;
    }
    own.weight = own.weight ? own.weight : event_log_take_weight(own.type);
    struct entry entry;
    int result = -EBUSY;
    if (lock_enter(&entry)) {
        if (!lock_process_is_ready())
            outputs_open();
        result = event_log_write(&own);
        event_log_store_drops();
        TELL_SINKS(event, &own);
    } else {
        event_log_count_drop(&own);
    }
    lock_leave(&entry);
    return result;
}

void jitagent_raw_event(const struct jitagent_raw_event *event)
{
    int saved_errno = errno;
    struct jitagent_raw_event own;
    copy_argument(&own, sizeof own, (const size_t *)event);
    if (own.provider && lock_process_is_ready())
        TELL_SINKS(raw_event, &own);
    errno = saved_errno;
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
    if (locked)
        event_log_store_drops();
    for (size_t i = 0; locked && i < COUNT_OF(sinks); i++) {
        if (sink_is_on(sinks[i]) && sinks[i]->shutdown && !has_shut_down)
            sinks[i]->shutdown();
        if (sink_is_on(sinks[i]) && sinks[i]->exit && is_exit)
            sinks[i]->exit();
    }
    if (locked)
        log_file_settle();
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
