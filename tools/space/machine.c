#include "tools/space/machine.h"

#include "tools/space/replay.h"

#include <stdio.h>

static void end_process(struct machine *machine, struct process *process, uint64_t time)
{
    if (!process || pointer_map_get(&machine->processes, process->pid) != process)
        return;
    /* The rest of the log names no sample, but damage in it is still worth a warning. */
    replay_until(machine, process, time);
    if (machine->observer.process_ending)
        machine->observer.process_ending(machine->observer.context, process);
    jit_map_clear(&process->jit);
    guest_code_clear(&process->guest);
    range_map_free(&process->mappings);
    code_stream_release(process->stream);
    process->stream = NULL;
    process->generation = ++machine->last_generation;
    word_map_remove(&machine->processes, process->pid);
    process_release(process);
}

static uint64_t image_key(uint32_t pid, uint64_t time)
{
    return hash_word(time) ^ pid;
}

void machine_expect_container(struct machine *machine, uint32_t pid, uint64_t time,
                              struct container container)
{
    free(pointer_map_get(&machine->containers, image_key(pid, time)));
    pointer_map_put(&machine->containers, image_key(pid, time),
                    copy_bytes(&container, sizeof container));
}

void machine_set_attributes(struct machine *machine, uint32_t pid, uint64_t time, const char *text)
{
    free(pointer_map_get(&machine->attributes, image_key(pid, time)));
    pointer_map_put(&machine->attributes, image_key(pid, time), copy_string(text));
}

const char *machine_attributes(const struct machine *machine, const struct process *process)
{
    return pointer_map_get(&machine->attributes, image_key(process->pid, process->start_time));
}

/* It lives in `container` unless the recorder saw it elsewhere. */
static struct process *start_process(struct machine *machine, uint32_t pid, uint32_t parent_pid,
                                     uint64_t time, struct container container)
{
    end_process(machine, pointer_map_get(&machine->processes, pid), time);
    struct process *process = allocate(1, sizeof *process);
    struct container *expected = pointer_map_get(&machine->containers, image_key(pid, time));
    word_map_remove(&machine->containers, image_key(pid, time));
    process->container = expected ? *expected : container;
    free(expected);
    process->references = 1;
    process->pid = pid;
    process->parent_pid = parent_pid;
    process->start_time = time;
    process->generation = ++machine->last_generation;
    pointer_map_put(&machine->processes, pid, process);
    if (pid == 0)
        snprintf(process->name, sizeof process->name, "swapper");
    if (machine->observer.process_started)
        machine->observer.process_started(machine->observer.context, process);
    return process;
}

static struct process *get_process(struct machine *machine, uint32_t pid)
{
    struct process *process = pointer_map_get(&machine->processes, pid);
    return process ? process : start_process(machine, pid, 0, 0, (struct container){0});
}

static struct thread *get_thread(struct machine *machine, uint32_t pid, uint32_t tid)
{
    struct thread *thread = pointer_map_get(&machine->threads, tid);
    if (thread && thread->process->pid == pid)
        return thread;
    return machine_start_thread(machine, get_process(machine, pid), tid);
}

struct thread *machine_thread_at(struct machine *machine, uint32_t pid, uint32_t tid, uint64_t time)
{
    struct thread *thread = get_thread(machine, pid, tid);
    if (pointer_map_get(&machine->processes, pid) == thread->process)
        replay_until(machine, thread->process, time);
    return thread;
}

static void apply_fork(struct machine *machine, const struct perf_record *record)
{
    const struct thread *creator = pointer_map_get(&machine->threads, record->parent_tid);
    char name[THREAD_NAME_SIZE] = "";
    if (creator)
        memcpy(name, creator->name, sizeof name);
    /* perf makes up a fork, without a time, for each process that was already running. */
    bool is_real = record->time && !(record->misc & PERF_RECORD_MISC_FORK_EXEC);
    if (record->pid != record->parent_pid && is_real) {
        struct process *parent = pointer_map_get(&machine->processes, record->parent_pid);
        struct container container = parent ? parent->container : (struct container){0};
        container.inner_pid = 0;
        struct process *child =
            start_process(machine, record->pid, record->parent_pid, record->time, container);
        if (parent) {
            replay_until(machine, parent, record->time);
            range_map_copy(&child->mappings, &parent->mappings);
            jit_map_copy(&child->jit, &parent->jit);
            guest_code_copy(&child->guest, &parent->guest);
            memcpy(child->name, parent->name, sizeof child->name);
            child->was_forked = true;
            const struct code_source *log = parent->source;
            child->fork_origin = log && log->format == SOURCE_LOG
                                     ? (struct fork_origin){log->pid, log->created, record->time}
                                     : parent->fork_origin;
        }
    }
    struct thread *thread =
        machine_start_thread(machine, get_process(machine, record->pid), record->tid);
    if (*name)
        memcpy(thread->name, name, sizeof name);
}

static void apply_exit(struct machine *machine, const struct perf_record *record)
{
    struct thread *thread = pointer_map_get(&machine->threads, record->tid);
    if (!thread || thread->exited)
        return;
    thread->exited = true;
    if (--thread->process->live_threads == 0)
        end_process(machine, thread->process, record->time);
    uint32_t *slot =
        &machine->recently_exited[machine->exit_count++ % COUNT_OF(machine->recently_exited)];
    const struct thread *oldest = pointer_map_get(&machine->threads, *slot);
    if (oldest && oldest->exited && oldest != thread)
        machine_forget_thread(machine, *slot);
    *slot = record->tid;
}

static void apply_name(struct machine *machine, const struct perf_record *record)
{
    bool is_exec = record->misc & PERF_RECORD_MISC_COMM_EXEC;
    const struct process *before = pointer_map_get(&machine->processes, record->pid);
    struct container container = before ? before->container : (struct container){0};
    uint32_t parent_pid = before ? before->parent_pid : 0;
    struct process *image =
        is_exec ? start_process(machine, record->pid, parent_pid, record->time, container) : NULL;
    struct thread *thread = image ? machine_start_thread(machine, image, record->tid)
                                  : get_thread(machine, record->pid, record->tid);
    snprintf(thread->name, sizeof thread->name, "%s", record->name);
    /* A process keeps the name that it was started under, whatever its main thread is called. */
    struct process *process = thread->process;
    if (record->pid == record->tid && (!*process->name || process->was_forked || !record->pid))
        memcpy(process->name, thread->name, sizeof process->name);
}

static void note_role(struct machine *machine, struct process *process, const struct module *module)
{
    if (module->parts.count)
        process->bundle = module;
    process->has_agent |= module->role == ROLE_AGENT;
    process->has_plugin |= module->role == ROLE_PLUGIN && runtime_has_own_files(module->runtime);
    process->has_stub_memory |= module->role == ROLE_STUBS;
    if (module->role != ROLE_RUNTIME || (process->runtime && !process->runtime->opt_in.flag))
        return;
    process->runtime = module->runtime;
    if (process->runtime->stub_memory)
        process->anonymous_stubs = modules_get_anonymous_stubs(&machine->modules);
    if (machine->observer.runtime_mapped)
        machine->observer.runtime_mapped(machine->observer.context, process);
}

uint64_t machine_wall_time(const struct machine *machine, uint64_t time)
{
    return time && machine->wall_clock_offset ? time + (uint64_t)machine->wall_clock_offset
                                              : machine->latest_wall_time;
}

static void apply_mapping(struct machine *machine, const struct perf_record *record)
{
    const struct perf_mapping *mapping = &record->mapping;
    if (!mapping->executable || perf_record_is_from_kernel_mode(record) ||
        mapping->start + mapping->size <= mapping->start)
        return;
    struct process *process = get_process(machine, record->pid);
    uint64_t wall_time = machine_wall_time(machine, record->time);
    struct module *module =
        modules_get_in(&machine->modules, process->container.root, mapping, wall_time);
    struct range added = {mapping->start, mapping->start + mapping->size, module,
                          mapping->start - mapping->offset};
    bool is_new = true;
    for (struct range old; range_map_take(&process->mappings, added.start, added.end, &old);) {
        is_new &= old.value != module || old.extra != added.extra;
        if (old.start < added.start)
            range_map_insert(&process->mappings,
                             (struct range){old.start, added.start, old.value, old.extra});
        if (old.end > added.end)
            range_map_insert(&process->mappings,
                             (struct range){added.end, old.end, old.value, old.extra});
    }
    range_map_insert(&process->mappings, added);
    process->generation = ++machine->last_generation;
    /* mprotect reports memory again with its code still in it, but a new file replaces the code. */
    if (is_new && !module->is_memory && record->time && !(record->misc & MAPPING_WAS_FOUND_LATE)) {
        replay_until(machine, process, record->time);
        if (!process->is_timeless)
            jit_map_remove(&process->jit, added.start, added.end);
    }
    note_role(machine, process, module);
    if (!module->is_memory && machine->observer.file_mapped)
        machine->observer.file_mapped(machine->observer.context, process, module);
}

void machine_apply(struct machine *machine, const struct perf_record *record)
{
    switch (record->type) {
    case PERF_RECORD_MMAP:
    case PERF_RECORD_MMAP2: apply_mapping(machine, record); break;
    case PERF_RECORD_COMM: apply_name(machine, record); break;
    case PERF_RECORD_FORK: apply_fork(machine, record); break;
    case PERF_RECORD_EXIT: apply_exit(machine, record); break;
    default: break;
    }
}

void machine_finish(struct machine *machine)
{
    VECTOR(struct process *) left = {0};
    pointer_map_each (struct process, process, &machine->processes)
        vector_push(&left, process);
    vector_each (each, &left) {
        if (machine->end_time)
            replay_until(machine, *each, machine->end_time);
        /* A later log with this pid may be another process's, so only the open one is read on. */
        while ((*each)->stream && code_stream_next((*each)->stream, UINT64_MAX)) {
        }
        end_process(machine, *each, 0);
    }
    vector_free(&left);
}

void machine_free(struct machine *machine)
{
    machine->observer = (struct machine_observer){0};
    machine->end_time = 0;
    machine_finish(machine);
    pointer_map_each (struct thread, thread, &machine->threads) {
        process_release(thread->process);
        free(thread);
    }
    pointer_map_each (struct container, container, &machine->containers)
        free(container);
    vector_each (path, &machine->rooted_paths)
        free(*path);
    vector_free(&machine->rooted_paths);
    strings_free(&machine->rooted_names);
    pointer_map_each (struct fork_origin, fork_origin, &machine->fork_origins)
        free(fork_origin);
    word_map_free(&machine->fork_origins);
    pointer_map_each (char, text, &machine->attributes)
        free(text);
    word_map_free(&machine->attributes);
    word_map_free(&machine->containers);
    word_map_free(&machine->outer_tids);
    word_map_free(&machine->threads);
    word_map_free(&machine->processes);
    code_sources_free(&machine->sources);
    modules_free(&machine->modules);
}

/* The runtime inflates a compressed assembly into anonymous memory, and its log tells where. */
static void find_in_inflated(const struct process *process, uint64_t address, struct site *site)
{
    const struct jit_module *loaded = jit_map_image_below(&process->jit, address);
    struct module *part = loaded && address - loaded->image <= UINT32_MAX
                              ? module_compressed_part(process->bundle, loaded->name, loaded->guid)
                              : NULL;
    if (!part)
        return;
    struct cursor byte = pe_at(&part->assembly->image, (uint32_t)(address - loaded->image), 1);
    if (!byte.failed)
        *site = (struct site){.module = part, .offset = (uint64_t)(byte.data - part->file.data)};
}

/* A program gets large pages for its code by putting a copy in its place, all but the two ends. */
static const struct range *original_of(const struct process *process, const struct range *copy)
{
    const struct range *before = range_map_find(&process->mappings, copy->start - 1);
    const struct range *after = range_map_find(&process->mappings, copy->end);
    bool is_in_file = before && after && before->value == after->value &&
                      before->extra == after->extra &&
                      !((const struct module *)before->value)->is_memory;
    return is_in_file ? before : copy;
}

bool process_find_mapped(const struct process *process, uint64_t address, struct site *site)
{
    const struct range *mapping = range_map_find(&process->mappings, address);
    if (!mapping)
        return false;
    if (((const struct module *)mapping->value)->is_anonymous)
        mapping = original_of(process, mapping);
    *site = (struct site){.module = mapping->value, .offset = address - mapping->extra};
    struct module *part =
        site->module->parts.count ? module_part_at(site->module, site->offset) : NULL;
    if (part)
        *site = (struct site){.module = part, .offset = site->offset - part->part.offset};
    if (site->module->is_anonymous && process->bundle)
        find_in_inflated(process, address, site);
    if (site->module->is_anonymous && process->anonymous_stubs && !process->has_stub_memory)
        site->module = process->anonymous_stubs;
    return true;
}

bool process_find(const struct process *process, uint64_t address, struct site *site)
{
    struct jit_code *code = jit_map_find(&process->jit, address);
    if (!code) {
        bool is_mapped = process_find_mapped(process, address, site);
        if (!is_mapped || module_may_hold_any_code(site->module))
            code = guest_code_find(&process->guest, address);
        if (!code)
            return is_mapped;
    }
    *site = (struct site){.code = code, .offset = address - code->address, .map = &process->jit};
    return true;
}
