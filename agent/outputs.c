#include "agent/outputs.h"

#include "agent/host/lock.h"
#include "agent/log/event_log.h"
#include "agent/log/keeper.h"
#include "agent/log/label_log.h"
#include "agent/log/log_file.h"
#include "agent/recorders.h"

const struct sink *const sinks[] = {&perf_map_sink, &jitdump_sink, &image_sink, &lttng_sink};

struct config agent_config;
static bool configured;
static bool config_is_final;
static unsigned noted_groups;

void outputs_configure(void)
{
    if (!configured) {
        agent_config.recorder = 0;
        config_read_environment(&agent_config);
    }
    configured = true;
}

/* Settings that came with a recorder's request ask for events only as long as it is there. */
unsigned outputs_event_groups(void)
{
    return (agent_config.recorder ? 0 : agent_config.events) | recorders_event_groups();
}

void outputs_note_groups(void)
{
    if (outputs_event_groups() != noted_groups)
        event_log_note_groups(outputs_event_groups());
    noted_groups = outputs_event_groups();
}

bool outputs_are_settled(void)
{
    return config_is_final;
}

void outputs_open(void)
{
    outputs_configure();
    if (config_is_final) /* in a fork child */
        event_log_forget_drops();
    config_is_final = true;
    log_file_open(&agent_config);
    label_log_open();
    keeper_reset(!agent_config.recorder); /* a recorder has its log looked at when it goes */
    noted_groups = 0;
    outputs_note_groups();
    for (size_t i = 0; i < COUNT_OF(sinks); i++) {
        if (sink_is_on(sinks[i]))
            sinks[i]->open(&agent_config, log_file_identity());
    }
    lock_mark_process_ready(true);
}

void outputs_close(void)
{
    label_log_close();
    lock_mark_process_ready(false);
    event_log_store_drops();
    log_file_close();
    for (size_t i = 0; i < COUNT_OF(sinks); i++) {
        if (sink_is_on(sinks[i]) && sinks[i]->close)
            sinks[i]->close();
    }
    configured = config_is_final = false;
}
