#include "tools/perfcollect/event_sets.h"

#include "common/dotnet/clr_events.h"
#include "common/event_names.h"
#include "common/text.h"
#include "tools/base/message.h"

#include <fnmatch.h>
#include <stdio.h>
#include <strings.h>

#define GROUP(name) (1U << JITAGENT_GROUP_##name)
#define PUBLIC(set, ...)                                                                           \
    {                                                                                              \
        "DotNETRuntime_" set, CLR_PUBLIC, __VA_ARGS__                                              \
    }
#define PRIVATE(set, ...)                                                                          \
    {                                                                                              \
        "DotNETRuntimePrivate_" set, CLR_PRIVATE, __VA_ARGS__                                      \
    }
#define KERNEL_SET "LTTng_Kernel_ProcessLifetimeKeyword"
#define SEPARATORS ", "

const char default_event_sets[] =
    "threads exceptions locks loader eventsource gc DotNETRuntime_NoKeyword "
    "DotNETRuntime_CompilationKeyword DotNETRuntimePrivate_GCPrivateKeyword_GCCollectOnly "
    "DotNETRuntimePrivate_MulticoreJitPrivateKeyword DotNETRuntime_JitKeyword_NGenKeyword "
    "DotNETRuntime_JitKeyword";
const char gc_collect_only_event_sets[] =
    "gc exceptions DotNETRuntimePrivate_GCPrivateKeyword_GCCollectOnly";
const char gc_only_event_sets[] = "DotNETRuntime_GCKeyword DotNETRuntimePrivate_GCPrivateKeyword "
                                  "DotNETRuntime_JitKeyword loader exceptions";
const char gc_with_heap_event_sets[] =
    "DotNETRuntime_GCKeyword DotNETRuntime_GCHeapSurvivalAndMovementKeyword";

/* A set is the events of a keyword whose names match, or do not match, an extended pattern. One
 * without a pattern is of .NET Framework's days: it is accepted, and has nothing. */
static const struct event_set {
    const char *name;
    unsigned provider;
    enum clr_keyword keyword;
    const char *pattern;
    unsigned groups;
    const char *own_tracepoints; /* beside those of its groups */
} sets[] = {
    {"gc", CLR_PUBLIC, CLR_GC, "!(GCAllocationTick|GCJoin|PinObject*|GCFit*)", GROUP(GC), NULL},
    {"exceptions", CLR_PUBLIC, CLR_EXCEPTION, "*", GROUP(EXCEPTIONS), NULL},
    {"locks", CLR_PUBLIC, CLR_CONTENTION, "*", GROUP(LOCKS), NULL},
    {"alloc", CLR_PUBLIC, CLR_GC, "GCAllocationTick", GROUP(ALLOC), NULL},
    {"loader", CLR_PUBLIC, CLR_LOADER, "*", GROUP(LOADER), NULL},
    {"threads", CLR_PUBLIC, CLR_THREADING, "*", GROUP(THREADS), NULL},
    {"threading", CLR_PUBLIC, CLR_THREADING, "*", GROUP(THREADS), NULL},
    {"EventSource", CLR_PUBLIC, CLR_EVENT_SOURCE, "*", GROUP(EVENTSOURCE), NULL},
    PUBLIC("GCKeyword", CLR_GC, "*", GROUP(GC) | GROUP(ALLOC), NULL),
    PUBLIC("GCKeyword_GCCollectOnly", CLR_GC, "!(GCAllocationTick|GCJoin|PinObject*|GCFit*)",
           .groups = GROUP(GC)),
    PUBLIC("GCHandleKeyword", CLR_GC_HANDLE, .pattern = "*"),
    PUBLIC("GCHeapDumpKeyword", CLR_HEAP_DUMP, .pattern = "*"),
    PUBLIC("GCHeapSurvivalAndMovementKeyword", CLR_HEAP_MOVEMENT, .pattern = "*"),
    PUBLIC("GCSampledObjectAllocationHighKeyword", CLR_ALLOCATION_HIGH, "*",
           .groups = GROUP(ALLOC)),
    PUBLIC("GCSampledObjectAllocationLowKeyword", CLR_ALLOCATION_LOW, "*", .groups = GROUP(ALLOC)),
    PUBLIC("TypeKeyword", CLR_TYPE, .pattern = "*"),
    PUBLIC("ThreadingKeyword", CLR_THREADING, "*", .groups = GROUP(THREADS)),
    PUBLIC("ThreadingKeyword_ThreadTransferKeyword", CLR_THREADING,
           .pattern = "@(*queue|ThreadCreating|ThreadRunning)"),
    PUBLIC("AppDomainResourceManagementKeyword", CLR_RESOURCES, .pattern = "*"),
    PUBLIC("AppDomainResourceManagementKeyword_ThreadingKeyword", CLR_THREADING,
           "Thread@(Created|Terminated|DomainEnter)", .groups = GROUP(THREADS)),
    PUBLIC("NoKeyword", CLR_ALWAYS, "*", GROUP(EVENTSOURCE), "DotNETRuntime:EventSource"),
    PUBLIC("ExceptionKeyword", CLR_EXCEPTION, "*", .groups = GROUP(EXCEPTIONS)),
    PUBLIC("ContentionKeyword", CLR_CONTENTION, "*", .groups = GROUP(LOCKS)),
    PUBLIC("StackKeyword", CLR_STACK, .pattern = "*"),
    PUBLIC("InteropKeyword", CLR_INTEROP, .pattern = "*"),
    PUBLIC("JitKeyword", CLR_JIT, "MethodJittingStarted", 0, "jitagent:jit"),
    PUBLIC("JitKeyword_NGenKeyword", CLR_JIT, .pattern = "Method@(Load|Unload)*"),
    PUBLIC("JitTracingKeyword", CLR_JIT_TRACING, .pattern = "*"),
    PUBLIC("JittedMethodILToNativeMapKeyword", CLR_IL_MAP, .pattern = "*"),
    PUBLIC("LoaderKeyword", CLR_LOADER, "*", .groups = GROUP(LOADER)),
    PUBLIC("DebuggerKeyword", CLR_DEBUGGER, .pattern = "*"),
    PUBLIC("CodeSymbolsKeyword", CLR_CODE_SYMBOLS, .pattern = "*"),
    PUBLIC("CompilationKeyword", CLR_COMPILATION, .pattern = "*"),
    PUBLIC("SecurityKeyword", .pattern = NULL),
    PRIVATE("GCPrivateKeyword", CLR_PRIVATE_GC, .pattern = "*"),
    PRIVATE("GCPrivateKeyword_GCCollectOnly", CLR_PRIVATE_GC, .pattern = "*"),
    PRIVATE("GCHandlePrivateKeyword", CLR_PRIVATE_GC_HANDLE, .pattern = "*"),
    PRIVATE("StartupKeyword", CLR_PRIVATE_STARTUP, .pattern = "*"),
    PRIVATE("PerfTrackPrivateKeyword", CLR_PRIVATE_PERF_TRACK, .pattern = "*"),
    PRIVATE("InteropPrivateKeyword", CLR_PRIVATE_INTEROP, .pattern = "*"),
    PRIVATE("MulticoreJitPrivateKeyword", CLR_PRIVATE_MULTICORE_JIT, .pattern = "*"),
    PRIVATE("NoKeyword", CLR_ALWAYS, .pattern = "*"),
    PRIVATE("StackKeyword", .pattern = NULL),
    PRIVATE("BindingKeyword", .pattern = NULL),
    PRIVATE("SecurityPrivateKeyword", .pattern = NULL),
    PRIVATE("PrivateFusionKeyword", .pattern = NULL),
    PRIVATE("LoaderHeapPrivateKeyword", .pattern = NULL),
    PRIVATE("DynamicTypeUsageKeyword", .pattern = NULL),
    {.name = KERNEL_SET},
};

/* PerfView leaves out an event whose version it does not know, so these get no newer one. */
static unsigned version_for_viewers(const struct clr_event *event)
{
    static const struct {
        const char *name;
        unsigned version;
    } known[] = {
        {"GCHeapStats", 1},
        {"GCAllocationTick", 3},
        {"GCGlobalHeapHistory", 2},
        {"MethodILToNativeMap", 0},
    };
    for (size_t i = 0; i < COUNT_OF(known); i++) {
        if (strcmp(event->name, known[i].name) == 0)
            return known[i].version;
    }
    return clr_event_last_version(event);
}

static char *tracepoint_name(const struct clr_provider *provider, const struct clr_event *event,
                             unsigned version)
{
    char name[CLR_NAME_SIZE];
    clr_event_name(event, version, name);
    return format_string("%s:%s", provider->lttng_name, name);
}

static void add_owned(struct event_choice *choice, char *tracepoint)
{
    strings_intern(&choice->tracepoints, tracepoint);
    free(tracepoint);
}

static void add_set(struct event_choice *choice, const struct event_set *set)
{
    const struct clr_provider *provider = &clr_providers[set->provider];
    if (strcmp(set->name, KERNEL_SET) == 0)
        choice->wants_kernel_processes = true;
    else if (!set->pattern)
        warn("no runtime since .NET Core 3 raises the events of %s", set->name);
    for (size_t i = 0; set->pattern && i < provider->event_count; i++) {
        const struct clr_event *event = &provider->events[i];
        if (event->keyword != set->keyword || fnmatch(set->pattern, event->name, FNM_EXTMATCH) != 0)
            continue;
        for (unsigned version = event->first_version; version <= version_for_viewers(event);
             version++)
            add_owned(choice, tracepoint_name(provider, event, version));
    }
    for (unsigned type = JITAGENT_EVENT_GC; type < JITAGENT_EVENT_TYPE_COUNT; type++) {
        if (event_groups_have(set->groups, event_type_group(type)))
            add_owned(choice, format_string("jitagent:%s", event_type_name(type)));
    }
    if (set->own_tracepoints)
        strings_intern(&choice->tracepoints, set->own_tracepoints);
    choice->groups |= set->groups;
}

static bool reject_set(const char *name, struct error *error)
{
    error_set(error, "unknown event group '%s'; the groups are:", name);
    fputs("  all\n", stderr);
    for (size_t i = 0; i < COUNT_OF(sets); i++)
        fprintf(stderr, "  %s\n", sets[i].name);
    return false;
}

static bool add_set_named(struct event_choice *choice, const char *name, struct error *error)
{
    if (strcasecmp(name, "all") == 0)
        return event_choice_add_sets(choice, default_event_sets, error) &&
               add_set_named(choice, "alloc", error);
    for (size_t i = 0; i < COUNT_OF(sets); i++) {
        if (strcasecmp(name, sets[i].name) == 0) {
            add_set(choice, &sets[i]);
            return true;
        }
    }
    return reject_set(name, error);
}

bool event_choice_add_sets(struct event_choice *choice, const char *list, struct error *error)
{
    char *names = copy_string(list);
    char *rest = NULL;
    bool are_known = true;
    for (char *name = strtok_r(names, SEPARATORS, &rest); name && are_known;
         name = strtok_r(NULL, SEPARATORS, &rest))
        are_known = add_set_named(choice, name, error);
    free(names);
    return are_known;
}

static bool matches_a_runtime_event(const char *pattern)
{
    bool matches = false;
    for (const struct clr_provider *provider = clr_providers;
         provider < clr_providers + CLR_PROVIDER_COUNT; provider++) {
        for (const struct clr_event *event = provider->events;
             event < provider->events + provider->event_count; event++) {
            for (unsigned version = event->first_version; version <= clr_event_last_version(event);
                 version++) {
                char *name = tracepoint_name(provider, event, version);
                matches |= fnmatch(pattern, name, 0) == 0;
                free(name);
            }
        }
    }
    return matches;
}

/* One of our own tracepoints fires only if its group is on. */
static void add_groups_of(struct event_choice *choice, const char *pattern)
{
    for (unsigned type = JITAGENT_EVENT_GC; type < JITAGENT_EVENT_TYPE_COUNT; type++) {
        char *name = format_string("jitagent:%s", event_type_name(type));
        if (fnmatch(pattern, name, 0) == 0)
            choice->groups |= 1U << event_type_group(type) & EVENT_GROUPS_OF_ALL;
        free(name);
    }
}

void event_choice_add_tracepoints(struct event_choice *choice, const char *list)
{
    char *names = copy_string(list);
    char *rest = NULL;
    for (char *name = strtok_r(names, SEPARATORS, &rest); name;
         name = strtok_r(NULL, SEPARATORS, &rest)) {
        if (strncasecmp(name, "DotNETRuntime", strlen("DotNETRuntime")) == 0 &&
            !matches_a_runtime_event(name))
            warn("no runtime raises %s; mind the letter case and the version, as in "
                 "DotNETRuntime:GCStart_V2",
                 name);
        add_groups_of(choice, name);
        strings_intern(&choice->tracepoints, name);
    }
    free(names);
}

char *event_choice_tracepoints(const struct event_choice *choice)
{
    size_t capacity = choice->tracepoints.bytes.count + 4;
    struct text list = text_over(allocate_raw(capacity), capacity);
    for (uint32_t i = 1; i < strings_count(&choice->tracepoints); i++) {
        text_add(&list, i > 1 ? "," : "");
        text_add(&list, strings_at(&choice->tracepoints, i));
    }
    return list.data;
}

char *event_choice_groups(const struct event_choice *choice)
{
    struct text list = text_over(allocate_raw(sizeof EVENT_GROUP_LIST), sizeof EVENT_GROUP_LIST);
    for (unsigned group = 0; group < JITAGENT_GROUP_COUNT; group++) {
        if (!event_groups_have(choice->groups, group))
            continue;
        text_add_item(&list, ",", event_group_name(group));
    }
    if (!list.length)
        text_add(&list, "none");
    return list.data;
}
