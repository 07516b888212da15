#include "coreclr-plugin/event_sources.h"

#include "agent/include/jitagent.h"
#include "common/basics.h"
#include "common/dotnet/source_classes.h"
#include "common/dotnet/wide_text.h"
#include "coreclr-plugin/names.h"
#include "coreclr-plugin/profiling_api.h"

#include <pthread.h>

enum {
    MOST_SOURCES = 40, /* EventPipe has 64 sessions, and other tools need some */
};

/* Never held while a session starts or stops: that runs managed code, which may wait for a thread
 * that is making a source and so calls us. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct source {
    char name[LONGEST_PROVIDER_NAME + 1];
    uint64_t session;
    bool is_switching; /* a thread is starting or stopping its session */
} sources[MOST_SOURCES];
static size_t source_count;
static bool has_too_many;
static bool sources_are_wanted;
static struct provider_list named_elsewhere;

static bool is_of_the_platform(const char *name)
{
    static const char *const prefixes[] = {"System.", "Microsoft-", "Microsoft.",
                                           "Private.InternalDiagnostics."};
    for (size_t i = 0; i < COUNT_OF(prefixes); i++) {
        if (starts_with(name, prefixes[i]))
            return true;
    }
    return false;
}

static bool should_be_on(const struct source *source)
{
    return sources_are_wanted && !provider_list_find(&named_elsewhere, source->name);
}

static uint64_t start_session_for(const char *name)
{
    uint16_t wide[LONGEST_PROVIDER_NAME + 1];
    utf16_from_utf8(wide, COUNT_OF(wide), name);
    const struct provider_config provider = {wide, UINT64_MAX, LEVEL_VERBOSE, NULL};
    uint64_t session = 0;
    return start_event_session(&provider, 1, &session) >= 0 ? session : 0;
}

/* Called with the lock, which it lets go of meanwhile. */
static void switch_as_wanted(struct source *source)
{
    while (!source->is_switching && should_be_on(source) != (source->session != 0)) {
        uint64_t was = source->session;
        source->is_switching = true;
        pthread_mutex_unlock(&lock);
        if (was)
            stop_event_session(was);
        uint64_t is = was ? 0 : start_session_for(source->name);
        pthread_mutex_lock(&lock);
        source->is_switching = false;
        source->session = is;
        if (!was && !is)
            return;
    }
}

static void tell_of_too_many(void)
{
    static bool has_told;
    if (has_too_many && sources_are_wanted && !has_told)
        jitagent_warn("the program has more EventSources than can be turned on one by one; name "
                      "those that you miss in JITAGENT_PROVIDERS");
    has_told |= has_too_many && sources_are_wanted;
}

static void note_name(const char *name)
{
    if (!*name || strlen(name) > LONGEST_PROVIDER_NAME || is_of_the_platform(name))
        return;
    pthread_mutex_lock(&lock);
    size_t index = 0;
    while (index < source_count && strcmp(sources[index].name, name) != 0)
        index++;
    has_too_many |= index == MOST_SOURCES;
    if (index == source_count && index < MOST_SOURCES) {
        memcpy(sources[source_count++].name, name, strlen(name) + 1);
        switch_as_wanted(&sources[index]);
    }
    tell_of_too_many();
    pthread_mutex_unlock(&lock);
}

void event_sources_note(uintptr_t provider)
{
    char name[PROVIDER_NAME_SIZE];
    name_provider(name, provider);
    note_name(name);
}

void event_sources_find_in(uintptr_t module)
{
    struct metadata metadata;
    if (open_module_metadata(module, &metadata))
        source_classes_each(&metadata, note_name);
}

void event_sources_follow(bool are_wanted, const struct provider_list *named)
{
    pthread_mutex_lock(&lock);
    sources_are_wanted = are_wanted;
    named_elsewhere = *named;
    for (size_t i = 0; i < source_count; i++)
        switch_as_wanted(&sources[i]);
    tell_of_too_many();
    pthread_mutex_unlock(&lock);
}
