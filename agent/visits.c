#include "agent/visits.h"

#include "agent/host/lock.h"
#include "agent/host/warning.h"
#include "agent/log/log_file.h"
#include "agent/outputs.h"
#include "agent/recorders.h"

static void serve_visitor(const struct config *wishes)
{
    if (!lock_process_is_ready())
        outputs_open();
    log_file_settle();
    if (agent_config.recorder && *wishes->directory)
        log_file_add_directory(wishes);
    outputs_note_groups();
    for (size_t i = 0; i < COUNT_OF(sinks); i++) {
        if (!sinks[i]->can_open_late || sink_is_on(sinks[i]) ||
            !(wishes->outputs & sinks[i]->output))
            continue;
        sinks[i]->open(&agent_config, log_file_identity());
        agent_config.outputs |= sinks[i]->output;
    }
}

unsigned visit_begin(const struct config *wishes, bool may_be_first)
{
    struct entry entry;
    unsigned count = 0;
    if (lock_enter(&entry) && recorder_add(wishes)) {
        count = recorders_count();
        if (count > 1 || !may_be_first)
            serve_visitor(wishes);
    } else if (entry.locked) {
        warning("ignoring a recorder, since %d are attached already", MOST_RECORDERS);
    }
    lock_leave(&entry);
    return count;
}

static void see_off_visitor(const struct config *wishes)
{
    log_file_settle();
    if (agent_config.recorder && !recorders_use_directory(wishes->directory)) {
        log_file_remove_directory(wishes->directory);
        each_recorder (other) {
            if (*other->wishes.directory)
                memcpy(agent_config.directory, other->wishes.directory,
                       sizeof agent_config.directory);
        }
    }
    outputs_note_groups();
}

bool visit_end(uint64_t number, bool may_be_last)
{
    struct entry entry;
    struct recorder *recorder = lock_enter(&entry) ? recorder_find(number) : NULL;
    if (recorder)
        recorder->is_present = false;
    bool was_last = recorder && !recorders_count();
    if (recorder && !(was_last && may_be_last) && lock_process_is_ready())
        see_off_visitor(&recorder->wishes);
    lock_leave(&entry);
    return was_last;
}
