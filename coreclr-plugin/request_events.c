#include "coreclr-plugin/request_events.h"

#include "agent/include/jitagent_events.h"
#include "common/basics.h"
#include "common/dotnet/route_template.h"
#include "common/request_facts.h"
#include "coreclr-plugin/endpoints.h"
#include "coreclr-plugin/names.h"
#include "coreclr-plugin/request_session.h"
#include "coreclr-plugin/task_events.h"

#include <stdatomic.h>
#include <stdlib.h>

#define BRIDGE_PROVIDER "Microsoft-Diagnostics-DiagnosticSource"
#define GRPC_PROVIDER "Grpc.AspNetCore.Server"
#define SOURCE "Microsoft.AspNetCore"
#define BEGIN SOURCE ".Hosting.BeginRequest"
#define MATCH SOURCE ".Routing.EndpointMatched"
#define END SOURCE ".Hosting.EndRequest"
#define FAILURE SOURCE ".Hosting.UnhandledException"
#define QUESTION "m=httpContext.Request.Method;p=httpContext.Request.Path.Value"
#define ANSWER QUESTION ";c=httpContext.Response.StatusCode"

enum {
    BRIDGE_KEYWORDS = 0x2 | 0x800, /* its events, and none of its ready-made filters */
    FIRST_RUNTIME = 8,
    COUNTED_REQUEST_STARTS = 3,

    /* What one costs in all, most of it in the runtime. */
    TASK_EVENT_NANOSECONDS = 1000,
    BRIDGED_EVENT_NANOSECONDS = 4000,
};

/* Each argument has one letter for a name. */
// clang-format off
static const uint16_t filter[] = u"FilterAndPayloadSpecs=\""
    SOURCE "/" BEGIN ":-t=*Activity.TraceId;s=*Activity.SpanId;" QUESTION "\n"
    SOURCE "/" MATCH ":-m=Request.Method;p=Request.Path.Value;v=Request.RouteValues.*Enumerate\n"
    SOURCE "/" END ":-" ANSWER "\n"
    SOURCE "/" FAILURE ":-" ANSWER "\"";
// clang-format on

static const struct provider_config costly_providers[] = {
    {u"" TASK_PROVIDER, TASK_KEYWORDS, LEVEL_INFORMATIONAL, NULL},
    {u"" BRIDGE_PROVIDER, BRIDGE_KEYWORDS, LEVEL_INFORMATIONAL, filter},
};

enum source {
    SOURCE_TASKS,
    SOURCE_BRIDGE,
    SOURCE_COUNTING,
    SOURCE_GRPC,
    SOURCE_OTHER,
};

static const char *const source_names[SOURCE_OTHER] = {TASK_PROVIDER, BRIDGE_PROVIDER,
                                                       COUNTING_PROVIDER, GRPC_PROVIDER};
static _Atomic uintptr_t providers[SOURCE_OTHER]; /* they live as long as the runtime */
static atomic_bool is_shared[SOURCE_OTHER];       /* the user wants its events too */
static atomic_bool is_on;
static bool has_own_session;

/* Two sessions would each deliver an event that both want. So if the user has named one of the
 * providers, they all stay in the user's session, and requests are not sampled. */
void request_events_add_providers(struct provider_list *list, bool has_all_sources)
{
    is_on = provider_list_find(list, REQUESTS_PROVIDER) != NULL;
    if (is_on && runtime_major_version() < FIRST_RUNTIME) {
        jitagent_warn("requests are recorded on .NET 8 and later, and this runtime is older");
        is_on = false;
    }
    if (!is_on)
        return;
    for (enum source source = 0; source < SOURCE_OTHER; source++)
        is_shared[source] = provider_list_find(list, source_names[source]) != NULL;
    has_own_session =
        !is_shared[SOURCE_TASKS] && !is_shared[SOURCE_BRIDGE] && !is_shared[SOURCE_COUNTING];
    is_shared[SOURCE_GRPC] = is_shared[SOURCE_GRPC] || has_all_sources;
    bool fits =
        is_shared[SOURCE_GRPC] || provider_list_add(list, GRPC_PROVIDER, UINT64_MAX, LEVEL_ERROR);
    if (!has_own_session)
        fits &= provider_list_add(list, TASK_PROVIDER, TASK_KEYWORDS, LEVEL_INFORMATIONAL) &&
                provider_list_add(list, BRIDGE_PROVIDER, BRIDGE_KEYWORDS, LEVEL_INFORMATIONAL);
    if (!fits)
        jitagent_warn("there are too many providers to record requests as well");
}

void request_events_start(void)
{
    if (!is_on)
        return;
    jitagent_fact(FACT_WATCH_BEGINS, "", 0);
    if (has_own_session)
        request_session_start(costly_providers, COUNT_OF(costly_providers));
}

void request_events_stop(void)
{
    request_session_stop();
}

const uint16_t *request_events_filter(const struct provider_list *list, const char *provider)
{
    return provider_list_find(list, REQUESTS_PROVIDER) && strcmp(provider, BRIDGE_PROVIDER) == 0
               ? filter
               : NULL;
}

static void skip_utf16(struct cursor *text)
{
    while (cursor_u16(text))
        continue;
}

/* Into a buffer of `size`; false if it is lacking or too long. */
static bool read_argument(struct cursor arguments, char letter, char *buffer, size_t size)
{
    struct text value = text_over(buffer, size);
    for (unsigned left = cursor_u16(&arguments); left && !arguments.failed; left--) {
        struct cursor name = arguments;
        skip_utf16(&arguments);
        if (cursor_u32(&name) == (uint32_t)letter) {
            text_add_utf16(&value, &arguments);
            return !value.full;
        }
        skip_utf16(&arguments);
    }
    return false;
}

/* An Activity with ids of the older, hierarchical form has zeros for these. */
static size_t add_id(char *at, struct cursor arguments, char letter)
{
    if (!read_argument(arguments, letter, at, 40) || !at[strspn(at, "0")])
        *at = '\0';
    return strlen(at) + 1;
}

static void on_begin(struct cursor arguments)
{
    char method[16];
    char path[LONGEST_ROUTED_PATH];
    char ids[80 + sizeof(uint16_t)];
    size_t size = add_id(ids, arguments, 't');
    size += add_id(ids + size, arguments, 's');
    read_argument(arguments, 'm', method, sizeof method);
    read_argument(arguments, 'p', path, sizeof path);
    uint16_t request_class = endpoints_classify(method, path);
    memcpy(ids + size, &request_class, sizeof request_class);
    jitagent_fact(FACT_REQUEST_BEGINS, ids, size + sizeof request_class);
}

static void on_counted(struct cursor payload)
{
    char buffers[2][LONGEST_ROUTED_PATH];
    struct text method = text_over(buffers[0], sizeof buffers[0]);
    struct text path = text_over(buffers[1], sizeof buffers[1]);
    text_add_utf16(&method, &payload);
    text_add_utf16(&path, &payload);
    request_session_count(endpoints_classify(method.data, path.data));
}

static void on_match(struct cursor arguments)
{
    char method[16];
    char path[LONGEST_ROUTED_PATH];
    char values[LONGEST_ROUTED_PATH];
    read_argument(arguments, 'm', method, sizeof method);
    bool is_read = read_argument(arguments, 'p', path, sizeof path) &&
                   read_argument(arguments, 'v', values, sizeof values);
    endpoints_matched(method, path, is_read ? values : "unreadable");
}

static void on_end(struct cursor arguments, bool has_thrown)
{
    char status[8];
    char method[16];
    char path[LONGEST_ROUTED_PATH];
    read_argument(arguments, 'c', status, sizeof status);
    read_argument(arguments, 'm', method, sizeof method);
    const uint32_t outcome[] = {(uint32_t)strtoul(status, NULL, 10), has_thrown};
    if (read_argument(arguments, 'p', path, sizeof path))
        endpoints_answered(method, path, outcome[0]);
    jitagent_fact(FACT_REQUEST_ENDS, outcome, sizeof outcome);
}

/* The bridge numbers its events as they first come, so they go by the name in their payload. */
static void on_bridged(struct cursor payload)
{
    char buffer[64];
    struct text name = text_over(buffer, sizeof buffer);
    skip_utf16(&payload); /* the source */
    text_add_utf16(&name, &payload);
    if (strcmp(name.data, BEGIN) == 0)
        on_begin(payload);
    else if (strcmp(name.data, MATCH) == 0)
        on_match(payload);
    else if (strcmp(name.data, END) == 0 || strcmp(name.data, FAILURE) == 0)
        on_end(payload, strcmp(name.data, FAILURE) == 0);
}

static enum source source_of(uintptr_t provider)
{
    for (enum source source = 0; source < SOURCE_OTHER; source++) {
        if (provider == providers[source])
            return source;
    }
    char name[PROVIDER_NAME_SIZE];
    name_provider(name, provider);
    for (enum source source = 0; source < SOURCE_OTHER; source++) {
        if (strcmp(name, source_names[source]) == 0) {
            providers[source] = provider;
            return source;
        }
    }
    return SOURCE_OTHER;
}

/* These too are numbered as they first come. */
static void on_grpc(struct cursor metadata)
{
    char buffer[32];
    struct text name = text_over(buffer, sizeof buffer);
    cursor_u32(&metadata); /* the number */
    text_add_utf16(&name, &metadata);
    if (strcmp(name.data, "CallFailed") == 0)
        jitagent_fact(FACT_REQUEST_FAILS, "", 0);
}

bool request_events_take(uintptr_t provider, const struct jitagent_raw_event *event)
{
    struct cursor payload = cursor_over(event->payload, event->payload_size);
    enum source source = is_on ? source_of(provider) : SOURCE_OTHER;
    switch (source) {
    case SOURCE_TASKS:
        request_session_charge(TASK_EVENT_NANOSECONDS);
        task_events_take(event->id, payload);
        break;
    case SOURCE_BRIDGE:
        request_session_charge(BRIDGED_EVENT_NANOSECONDS);
        on_bridged(payload);
        return true; /* its events have raw paths, so they go nowhere else */
    case SOURCE_COUNTING:
        if (event->id == COUNTED_REQUEST_STARTS)
            on_counted(payload);
        break;
    case SOURCE_GRPC: on_grpc(cursor_over(event->metadata, event->metadata_size)); break;
    case SOURCE_OTHER: return false;
    }
    return !is_shared[source];
}
