#include "coreclr-plugin/event_session.h"

#include "agent/events/collections.h"
#include "agent/events/native_frames.h"
#include "common/dotnet/provider_list.h"
#include "common/dotnet/wide_text.h"
#include "coreclr-plugin/event_sources.h"
#include "coreclr-plugin/heap_events.h"
#include "coreclr-plugin/profiling_api.h"
#include "coreclr-plugin/request_events.h"
#include "coreclr-plugin/runtime_events.h"

#include <stdio.h>
#include <string.h>

enum {
    /* Method events carry this beside the JIT's own keyword, and would come twice. */
    KEYWORD_NGEN = 0x20,
};

static const struct {
    uint64_t keywords;
    uint32_t level;
} needs[JITAGENT_GROUP_COUNT] = {
    [JITAGENT_GROUP_GC] = {0x1, LEVEL_INFORMATIONAL},
    [JITAGENT_GROUP_ALLOC] = {0x1, LEVEL_VERBOSE},
    [JITAGENT_GROUP_HEAP] = {0x1, LEVEL_VERBOSE},
    [JITAGENT_GROUP_LOCKS] = {0x4000, LEVEL_INFORMATIONAL},
    [JITAGENT_GROUP_EXCEPTIONS] = {0x8000, LEVEL_INFORMATIONAL},
    [JITAGENT_GROUP_THREADS] = {0x10000, LEVEL_INFORMATIONAL},
};

static uint64_t session;
static struct provider_list running; /* what `session` has */

static void list_providers(struct provider_list *list, const struct jitagent_event_wishes *wishes,
                           uint64_t code_keywords)
{
    provider_list_add(list, RUNTIME_PROVIDER, 0, 0);
    for (unsigned group = 0; group < JITAGENT_GROUP_COUNT; group++) {
        if (event_groups_have(wishes->groups, group))
            provider_list_add(list, RUNTIME_PROVIDER, needs[group].keywords, needs[group].level);
    }
    const char *problem = provider_list_parse(list, wishes->providers);
    if (problem) {
        char message[256];
        snprintf(message, sizeof message,
                 "ignoring the provider '%.*s'; give up to %d as NAME[:KEYWORDS[:LEVEL]], with the "
                 "keywords in hex and a level up to 5",
                 (int)SMALLER(strcspn(problem, ",+"), 100), problem, MOST_PROVIDERS - 1);
        jitagent_warn(message);
    }
    request_events_add_providers(list,
                                 event_groups_have(wishes->groups, JITAGENT_GROUP_EVENTSOURCE));
    list->items[0].keywords &= ~(code_keywords | KEYWORD_NGEN);
}

static bool is_running(const struct provider_list *list)
{
    bool is_same = list->count == running.count;
    for (const struct provider *each = list->items; each < list->items + list->count; each++) {
        const struct provider *known = provider_list_find(&running, each->name);
        is_same &= known && known->keywords == each->keywords && known->level == each->level;
    }
    return is_same;
}

static void stop(void)
{
    request_events_stop();
    if (session)
        stop_event_session(session);
    session = 0;
    collections_forget();
    memset(&running, 0, sizeof running);
}

static void start(const struct provider_list *list)
{
    static uint16_t names[MOST_PROVIDERS][LONGEST_PROVIDER_NAME + 1];
    struct provider_config configs[MOST_PROVIDERS];
    uint32_t count = 0;
    for (size_t i = list->items[0].keywords ? 0 : 1; i < list->count; i++) {
        const struct provider *provider = &list->items[i];
        utf16_from_utf8(names[count], COUNT_OF(names[0]), provider->name);
        configs[count] = (struct provider_config){names[count], provider->keywords, provider->level,
                                                  request_events_filter(list, provider->name)};
        count++;
    }
    request_events_start();
    if (count && start_event_session(configs, count, &session) < 0)
        jitagent_warn("the runtime refuses another EventPipe session, so there will be no events");
    running = *list;
}

void event_session_follow_wishes(uint64_t code_keywords)
{
    static struct provider_list wanted;
    struct jitagent_event_wishes wishes = {.struct_size = sizeof wishes};
    jitagent_event_wishes(&wishes);
    memset(&wanted, 0, sizeof wanted);
    list_providers(&wanted, &wishes, code_keywords);
    if (wanted.count > 1 && !wishes.groups)
        native_frames_prepare();

    uint32_t mask = MONITOR_MODULE_LOADS;
    mask |= wishes.groups || wanted.count > 1 ? ENABLE_STACK_SNAPSHOT : 0;
    mask |= event_groups_have(wishes.groups, JITAGENT_GROUP_THREADS) ? MONITOR_MANAGED_THREADS : 0;
    mask |= event_groups_have(wishes.groups, JITAGENT_GROUP_EXCEPTIONS) ? MONITOR_EXCEPTIONS : 0;
    set_event_mask(mask, HIGH_MONITOR_EVENT_PIPE);
    emit_set_groups(wishes.groups);
    heap_events_turn(emit_wants(JITAGENT_GROUP_HEAP));
    runtime_events_pass_on(wishes.wants_raw);

    bool has_changed = !is_running(&wanted);
    if (has_changed)
        stop();
    event_sources_follow(event_groups_have(wishes.groups, JITAGENT_GROUP_EVENTSOURCE), &wanted);
    if (has_changed)
        start(&wanted);
}

void event_session_stop(void)
{
    emit_set_groups(0);
    runtime_events_pass_on(false);
    stop();
    heap_events_turn(false);
    event_sources_follow(false, &running);
}
