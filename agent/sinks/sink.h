/* An output beside the code log. Its functions run under the agent's lock; a sink that fails
 * warns once and stays quiet from then on. */
#ifndef AGENT_SINKS_SINK_H
#define AGENT_SINKS_SINK_H

#include "agent/config.h"
#include "agent/include/jitagent.h"
#include "agent/include/jitagent_events.h"
#include "agent/include/jitagent_log.h"
#include "common/text.h"

struct sink {
    enum output output;
    unsigned wishes;    /* enum jitagent_wish */
    bool can_open_late; /* it may be turned on after code was logged */
    /* Called once in each process. A fork child finds its parent's state in the sink's statics. */
    void (*open)(const struct config *config, const struct jitagent_log_identity *process);
    /* These are optional. */
    void (*code_load)(const struct jitagent_code *code);
    void (*code_unloading)(const void *address, size_t size);
    void (*code_left)(const void *address, size_t size); /* it has moved; `code_load` follows */
    void (*module_load)(const struct jitagent_module *module);
    void (*module_unloading)(uint64_t id);
    /* Its type is a known one, its start is set, and its fields have names and their text. */
    void (*event)(const struct jitagent_event *event);
    /* This one alone runs without the lock, on any number of threads, after `open`. */
    void (*raw_event)(const struct jitagent_raw_event *event);
    /* Adds the groups and providers that its reader wants just now. See `sink_demand_changed`. */
    void (*demand)(unsigned *groups, struct text *providers);
    void (*shutdown)(void); /* the last moment at which all code can be read */
    void (*exit)(void);
    void (*close)(void);
};

extern const struct sink perf_map_sink;
extern const struct sink jitdump_sink;
extern const struct sink image_sink;
extern const struct sink lttng_sink;

/* Has the runtime ask for `demand` again. Call it without the lock, from a thread of the agent's:
 * it returns when the runtime has turned its events on or off. */
void sink_demand_changed(void);

/* Other tools print our names as they are, or split them at line ends. */
static inline char plain_character(char character)
{
    return (char)((unsigned char)character < ' ' || character == 0x7f ? '?' : character);
}

#endif
