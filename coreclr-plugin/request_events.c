#include "coreclr-plugin/request_events.h"

#include "agent/include/jitagent_events.h"
#include "common/basics.h"
#include "common/dotnet/route_template.h"
#include "common/request_facts.h"
#include "coreclr-plugin/endpoints.h"
#include "coreclr-plugin/names.h"
#include "coreclr-plugin/task_events.h"

#include <stdatomic.h>
#include <stdlib.h>

#define BRIDGE_PROVIDER "Microsoft-Diagnostics-DiagnosticSource"
#define SOURCE "Microsoft.AspNetCore"
#define BEGIN SOURCE ".Hosting.BeginRequest"
#define MATCH SOURCE ".Routing.EndpointMatched"
#define END SOURCE ".Hosting.EndRequest"
#define FAILURE SOURCE ".Hosting.UnhandledException"
#define ANSWER                                                                                     \
    "m=httpContext.Request.Method;p=httpContext.Request.Path.Value;"                               \
    "c=httpContext.Response.StatusCode"

enum {
    BRIDGE_KEYWORDS = 0x2 | 0x800, /* its events, and none of its ready-made filters */
    FIRST_RUNTIME = 8,
};

/* Each argument has one letter for a name. */
// clang-format off
static const uint16_t filter[] = u"FilterAndPayloadSpecs=\""
    SOURCE "/" BEGIN ":-t=*Activity.TraceId;s=*Activity.SpanId\n"
    SOURCE "/" MATCH ":-m=Request.Method;p=Request.Path.Value;v=Request.RouteValues.*Enumerate\n"
    SOURCE "/" END ":-" ANSWER "\n"
    SOURCE "/" FAILURE ":-" ANSWER "\"";
// clang-format on

static atomic_bool is_on;
static atomic_bool shares_tasks;                         /* the user has named that provider too */
static _Atomic uintptr_t task_provider, bridge_provider; /* they live as long as the runtime */

void request_events_add_providers(struct provider_list *list)
{
    is_on = provider_list_find(list, REQUESTS_PROVIDER) != NULL;
    if (is_on && runtime_major_version() < FIRST_RUNTIME) {
        jitagent_warn("requests are recorded on .NET 8 and later, and this runtime is older");
        is_on = false;
    }
    if (!is_on)
        return;
    shares_tasks = provider_list_find(list, TASK_PROVIDER) != NULL;
    if (!provider_list_add(list, TASK_PROVIDER, TASK_KEYWORDS, LEVEL_INFORMATIONAL) ||
        !provider_list_add(list, BRIDGE_PROVIDER, BRIDGE_KEYWORDS, LEVEL_INFORMATIONAL))
        jitagent_warn("there are too many providers to record requests as well");
}

void request_events_note_start(void)
{
    if (is_on)
        jitagent_fact(FACT_WATCH_BEGINS, "", 0);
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
    char ids[80];
    size_t size = add_id(ids, arguments, 't');
    size += add_id(ids + size, arguments, 's');
    jitagent_fact(FACT_REQUEST_BEGINS, ids, size);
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

static void recognize(uintptr_t provider)
{
    char name[PROVIDER_NAME_SIZE];
    name_provider(name, provider);
    if (strcmp(name, TASK_PROVIDER) == 0)
        task_provider = provider;
    else if (strcmp(name, BRIDGE_PROVIDER) == 0)
        bridge_provider = provider;
}

bool request_events_take(uintptr_t provider, uint32_t id, struct cursor payload)
{
    if (is_on && provider != task_provider && provider != bridge_provider)
        recognize(provider);
    if (is_on && provider == task_provider) {
        task_events_take(id, payload);
        return !shares_tasks;
    }
    if (is_on && provider == bridge_provider)
        on_bridged(payload);
    /* Its events have raw paths, so they go nowhere else. */
    return is_on && provider == bridge_provider;
}
