#include "tools/merge/joins/missing_agent.h"

#include "tools/base/message.h"

static char *reason_for_missing_agent(const struct sample_merger *merger,
                                      const struct process *process)
{
    if (process->has_plugin)
        return copy_string("the agent was there but its code log is not; unless it said on stderr "
                           "why it stayed off, give merge the directory that JITAGENT_DIR named, "
                           "and check that the process could write to it");
    if (!process->has_agent && merger->without_agent)
        return copy_string("--no-agent kept it out, and the runtime wrote no perf map or jitdump");
    if (!process->has_agent)
        return copy_string(
            AGENT_LIBRARY
            " was not loaded into it; check that LD_PRELOAD reaches it, since sudo and 'env -i' "
            "drop that variable, and static and set-user-ID programs ignore it");
    if (merger->blocker)
        return format_string("%s keeps profilers out; unset it", merger->blocker);
    return format_string("%s was not loaded; %s", process->runtime->library,
                         process->runtime->hint);
}

static void point_to_flag(struct sample_merger *merger, const struct process *process)
{
    const struct runtime *runtime = process->runtime;
    bool names_itself = process->source && process->source->format != SOURCE_LOG;
    if (!process->has_plugin && !names_itself &&
        !strings_find(&merger->explained, runtime->title)) {
        warn_to(
            &merger->warnings,
            "%s ran in %s (pid %u); to see its functions in the stacks, start it with 'jitagent "
            "record --%s' (%s)",
            runtime->title, process->name, process->pid, runtime->opt_in.flag, runtime->hint);
        strings_intern(&merger->explained, runtime->title);
    }
}

static void explain_missing_agent(void *state, const struct process *process)
{
    struct sample_merger *merger = state;
    if (process->runtime && process->runtime->opt_in.flag) {
        point_to_flag(merger, process);
        return;
    }
    if (!process->runtime || process->source || process->jit.code.blocks.count)
        return;
    /* `record` itself tells of the processes that it did not start. */
    if (merger->machine.is_whole || (merger->header.own_version && !process->start_time))
        return;
    /* A plugin that never saw code compiled, as under `mono --version`, writes no log, and a
     * process that outlives the recording may not have come as far as loading the plugin. */
    bool may_be_starting = process->live_threads && !merger->blocker;
    if ((process->has_plugin || may_be_starting) &&
        !word_map_get(&merger->has_unknown_code, process->tag))
        return;
    char *reason = reason_for_missing_agent(merger, process);
    if (!strings_find(&merger->explained, reason))
        warn_to(
            &merger->warnings,
            "%s ran in %s (pid %u), but the agent never came up in it, so its compiled code has "
            "no names: %s",
            process->runtime->title, process->name, process->pid, reason);
    strings_intern(&merger->explained, reason);
    free(reason);
}

const struct join missing_agent_join = {
    .end_process = explain_missing_agent,
};
