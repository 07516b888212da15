/* The two ways in: `mono --profile=jitagent` and the preloaded agent. Both may be used at once.
 * The mono_* symbols come from the host, so the library is loaded only into one that has them. */
#include "agent/include/jitagent.h"
#include "common/basics.h"
#include "mono-plugin/code_events.h"
#include "mono-plugin/il_maps.h"
#include "mono-plugin/runtime_events.h"

#include <string.h>

EXPORTED void mono_profiler_init_jitagent(const char *description);
EXPORTED void jitagent_plugin_preload(void);

static void start(const char *options)
{
    static MonoProfilerHandle handle;
    jitagent_start("mono", options);
    if (!handle) {
        handle = mono_profiler_create(NULL);
        code_events_subscribe(handle);
        il_maps_subscribe(handle);
    }
    runtime_events_subscribe(handle);
}

/* `description` is "jitagent" or "jitagent:OPTIONS". */
void mono_profiler_init_jitagent(const char *description)
{
    const char *colon = description ? strchr(description, ':') : NULL;
    start(colon ? colon + 1 : NULL);
}

void jitagent_plugin_preload(void)
{
    start(NULL);
}
