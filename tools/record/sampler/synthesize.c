#include "tools/record/sampler/synthesize.h"

#include "tools/base/roots.h"
#include "tools/record/sampler/sampler.h"
#include "tools/space/elf_file.h"
#include "tools/target/running_process.h"

#include <limits.h>
#include <sys/mman.h>

/* The record is the header, `fields`, the string if there is one, and the trailer. */
static void hand_over(const struct synthesizer *synthesizer, struct perf_event_header header,
                      pid_t pid, pid_t tid, struct cursor fields, const char *string)
{
    static const struct perf_event_attr layout = {.sample_type = SAMPLE_COMMON_FIELDS,
                                                  .sample_id_all = 1};
    uint64_t words[(PATH_MAX + 256) / 8] = {0};
    size_t length = string ? strnlen(string, PATH_MAX) : 0;
    size_t trailer = 1 + (fields.size + (string ? align_up(length + 1, 8) : 0)) / 8;
    header.size = (uint16_t)((trailer + 4) * 8);
    memcpy(words, &header, sizeof header);
    memcpy(words + 1, fields.data, fields.size);
    memcpy((char *)(words + 1) + fields.size, string ? string : "", length);
    words[trailer] = word_of_pair((uint32_t)tid, (uint32_t)pid);
    words[trailer + 1] = synthesizer->time;
    words[trailer + 3] = synthesizer->id;
    struct perf_record record;
    if (perf_record_parse(&record, cursor_over(words, header.size), &layout))
        synthesizer->handler(synthesizer->context, &record);
}

void synthesize_name(const struct synthesizer *synthesizer, pid_t pid, pid_t tid, const char *name,
                     bool is_exec)
{
    const pid_t fields[] = {pid, tid};
    struct perf_event_header header = {PERF_RECORD_COMM, is_exec ? PERF_RECORD_MISC_COMM_EXEC : 0,
                                       0};
    hand_over(synthesizer, header, pid, tid, cursor_over(fields, sizeof fields), name);
}

void synthesize_mapping(const struct synthesizer *synthesizer, pid_t pid,
                        const struct perf_mapping *mapping)
{
    const struct build_id *build_id = &mapping->build_id;
    struct {
        pid_t pid, tid;
        uint64_t start, size, offset;
        uint32_t build_id_size;
        uint8_t build_id[20];
        uint32_t protection, flags;
    } fields = {pid,
                pid,
                mapping->start,
                mapping->size,
                mapping->offset,
                build_id->size,
                {0},
                PROT_READ | PROT_EXEC,
                MAP_PRIVATE};
    memcpy(fields.build_id, build_id->bytes, sizeof fields.build_id);
    if (!build_id->size) /* it follows the device, whose first half is the size's place */
        memcpy(fields.build_id + sizeof(uint32_t), &mapping->inode, sizeof mapping->inode);
    uint16_t misc = PERF_RECORD_MISC_USER | MAPPING_WAS_FOUND_LATE |
                    (build_id->size ? PERF_RECORD_MISC_MMAP_BUILD_ID : 0);
    hand_over(synthesizer, (struct perf_event_header){PERF_RECORD_MMAP2, misc, 0}, pid, pid,
              cursor_over(&fields, sizeof fields), mapping->path);
}

static struct build_id build_id_of(struct rooted_path path)
{
    struct build_id build_id = {0};
    struct mapped_file file;
    if (mapped_file_open_in(&file, path)) {
        struct elf_file *elf = elf_file_open(NULL, path.inside, &file);
        build_id = elf ? elf->build_id : build_id;
        elf_file_close(elf);
        mapped_file_close(&file);
    }
    return build_id;
}

static void make_mapping_record_in(const struct synthesizer *synthesizer, pid_t pid,
                                   const struct root *root, const struct perf_mapping *mapping)
{
    struct perf_mapping identified = *mapping;
    if (mapping->path[0] == '/')
        identified.build_id = build_id_of((struct rooted_path){root, mapping->path});
    synthesize_mapping(synthesizer, pid, &identified);
}

void synthesize_live_mapping(const struct synthesizer *synthesizer, pid_t pid,
                             const struct perf_mapping *mapping)
{
    struct roots roots = {0};
    const struct root *root = NULL;
    root_of_process(&roots, pid, &root);
    make_mapping_record_in(synthesizer, pid, root, mapping);
    roots_free(&roots);
}

void synthesize_task(const struct synthesizer *synthesizer, uint32_t type, pid_t pid, pid_t tid,
                     pid_t parent_pid, pid_t parent_tid)
{
    const struct {
        pid_t pid, parent_pid, tid, parent_tid;
        uint64_t time;
    } fields = {pid, parent_pid, tid, parent_tid, synthesizer->time};
    hand_over(synthesizer, (struct perf_event_header){type, 0, 0}, pid, tid,
              cursor_over(&fields, sizeof fields), NULL);
}

static void hand_over_loss(const struct synthesizer *synthesizer, uint64_t count, uint16_t misc)
{
    const uint64_t fields[] = {synthesizer->id, count};
    hand_over(synthesizer, (struct perf_event_header){PERF_RECORD_LOST, misc, 0}, 0, 0,
              cursor_over(fields, sizeof fields), NULL);
}

void synthesize_sample(const struct synthesizer *synthesizer, struct perf_record sample)
{
    const struct {
        struct perf_event_header header;
        uint64_t id, ip;
        uint32_t pid, tid;
        uint64_t time, cpu, period;
    } common = {
        .header = {PERF_RECORD_SAMPLE, sample.misc, sizeof common},
        .id = synthesizer->id,
        .ip = sample.sample.ip,
        .pid = sample.pid,
        .tid = sample.tid,
        .time = sample.time,
        .cpu = sample.cpu,
        .period = sample.sample.period,
    };
    sample.bytes = cursor_over(&common, sizeof common);
    synthesizer->handler(synthesizer->context, &sample);
}

void synthesize_lost(const struct synthesizer *synthesizer, uint64_t count)
{
    hand_over_loss(synthesizer, count, 0);
}

void synthesize_lost_switches(const struct synthesizer *synthesizer, uint64_t count)
{
    hand_over_loss(synthesizer, count, PERF_OWN_LOST_SWITCHES);
}

struct described {
    const struct synthesizer *synthesizer;
    pid_t pid;
    const struct root *root;
};

static void describe_mapping(void *context, const struct perf_mapping *mapping)
{
    const struct described *process = context;
    if (mapping->executable)
        make_mapping_record_in(process->synthesizer, process->pid, process->root, mapping);
}

void synthesize_process(const struct synthesizer *synthesizer, pid_t pid)
{
    struct thread_ids threads = {0};
    process_list_threads(pid, &threads);
    vector_each (tid, &threads.all) {
        char name[64];
        process_thread_name(pid, *tid, name, sizeof name);
        synthesize_name(synthesizer, pid, *tid, name, false);
    }
    vector_free(&threads.all);
    struct roots roots = {0};
    struct described process = {synthesizer, pid, NULL};
    if (root_of_process(&roots, pid, &process.root))
        process_each_mapping(pid, describe_mapping, &process);
    roots_free(&roots);
}

static void make_mapping_records(const struct synthesizer *synthesizer,
                                 const struct process *process)
{
    const struct range *range;
    for (uint64_t at = 0; (range = range_map_first_ending_after(&process->mappings, at));
         at = range->end) {
        const struct module *module = range->value;
        char *path = module_path_for_later(module);
        synthesize_mapping(synthesizer, (pid_t)process->pid,
                           &(struct perf_mapping){.start = range->start,
                                                  .size = range->end - range->start,
                                                  .offset = range->start - range->extra,
                                                  .inode = module->inode,
                                                  .build_id = module->build_id,
                                                  .path = path});
        free(path);
    }
}

void synthesize_machine(const struct synthesizer *synthesizer, const struct machine *machine)
{
    /* The first name of its main thread becomes that of a process. */
    pointer_map_each (const struct process, process, &machine->processes) {
        if (process->live_threads) {
            synthesize_name(synthesizer, (pid_t)process->pid, (pid_t)process->pid, process->name,
                            false);
            make_mapping_records(synthesizer, process);
        }
    }
    pointer_map_each (const struct thread, thread, &machine->threads) {
        if (!thread->exited)
            synthesize_name(synthesizer, (pid_t)thread->process->pid, (pid_t)thread->tid,
                            thread->name, false);
    }
}
