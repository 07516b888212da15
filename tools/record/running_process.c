#include "tools/record/running_process.h"

#include "common/procfs.h"
#include "tools/base/scan.h"
#include "tools/space/elf_file.h"

#include <dirent.h>
#include <stdio.h>
#include <sys/mman.h>

static FILE *open_entry(pid_t pid, const char *name)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/%s", pid, name);
    return fopen(path, "re");
}

void process_list_threads(pid_t pid, struct thread_ids *threads)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/task", pid);
    DIR *tasks = opendir(path);
    for (struct dirent *entry; tasks && (entry = readdir(tasks));) {
        if (isdigit((unsigned char)entry->d_name[0]))
            vector_push(&threads->all, (pid_t)strtol(entry->d_name, NULL, 10));
    }
    if (tasks)
        closedir(tasks);
}

/* "START-END PERMISSIONS OFFSET DEVICE INODE PATH" */
bool process_each_mapping(pid_t pid, mapping_handler *handler, void *context)
{
    FILE *maps = open_entry(pid, "maps");
    if (!maps)
        return false;
    char *line = NULL;
    for (size_t capacity = 0; getline(&line, &capacity, maps) > 0;) {
        struct perf_mapping mapping = {0};
        char *rest;
        line[strcspn(line, "\n")] = '\0';
        mapping.start = strtoull(line, &rest, 16);
        mapping.size = strtoull(rest + 1, &rest, 16) - mapping.start;
        mapping.executable = rest[3] == 'x';
        mapping.offset = strtoull(rest + 6, &rest, 16);
        const char *path = strpbrk(rest, "/[");
        mapping.path = path ? path : PERF_ANONYMOUS_PATH;
        handler(context, &mapping);
    }
    free(line);
    fclose(maps);
    return true;
}

char *process_variable(pid_t pid, const char *name)
{
    FILE *environment = open_entry(pid, "environ");
    char *entry = NULL;
    char *value = NULL;
    for (size_t capacity = 0;
         environment && !value && getdelim(&entry, &capacity, '\0', environment) > 0;) {
        if (starts_with(entry, name) && entry[strlen(name)] == '=')
            value = copy_string(entry + strlen(name) + 1);
    }
    free(entry);
    if (environment)
        fclose(environment);
    return value;
}

char **process_command_line(pid_t pid)
{
    enum {
        MOST_ARGUMENTS = 256,
        TEXT_SIZE = 8192
    };
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/cmdline", pid);
    char **arguments = allocate(1, (MOST_ARGUMENTS + 1) * sizeof *arguments + TEXT_SIZE);
    char *text = (char *)(arguments + MOST_ARGUMENTS + 1);
    size_t size = procfs_read(path, text, TEXT_SIZE);
    for (size_t count = 0, at = 0; at < size && count < MOST_ARGUMENTS; at += strlen(text + at) + 1)
        arguments[count++] = text + at;
    return arguments;
}

struct describer {
    pid_t pid;
    uint64_t id;
    void (*handler)(void *context, struct cursor record);
    void *context;
};

/* The record is the header, the two ids, `fields`, the string and the trailer. */
static void hand_over(const struct describer *describer, struct perf_event_header header, pid_t tid,
                      struct cursor fields, const char *string)
{
    uint64_t words[(PATH_MAX + 256) / 8] = {0};
    size_t length = strnlen(string, PATH_MAX);
    size_t trailer = 2 + (fields.size + align_up(length + 1, 8)) / 8;
    header.size = (uint16_t)((trailer + 4) * 8);
    memcpy(words, &header, sizeof header);
    words[1] = words[trailer] = (uint64_t)tid << 32 | (uint32_t)describer->pid;
    memcpy(words + 2, fields.data, fields.size);
    memcpy((char *)(words + 2) + fields.size, string, length);
    words[trailer + 3] = describer->id;
    describer->handler(describer->context, cursor_over(words, header.size));
}

static struct build_id build_id_of(const char *path)
{
    struct build_id build_id = {0};
    struct mapped_file file;
    if (mapped_file_open(&file, path)) {
        struct elf_file *elf = elf_file_open(path, &file);
        build_id = elf ? elf->build_id : build_id;
        elf_file_close(elf);
        mapped_file_close(&file);
    }
    return build_id;
}

static void describe_mapping(void *context, const struct perf_mapping *mapping)
{
    const struct describer *describer = context;
    if (!mapping->executable)
        return;
    struct build_id build_id =
        mapping->path[0] == '/' ? build_id_of(mapping->path) : (struct build_id){0};
    struct {
        uint64_t start, size, offset;
        uint32_t build_id_size;
        uint8_t build_id[20];
        uint32_t protection, flags;
    } fields = {mapping->start,        mapping->size, mapping->offset, build_id.size, {0},
                PROT_READ | PROT_EXEC, MAP_PRIVATE};
    memcpy(fields.build_id, build_id.bytes, sizeof fields.build_id);
    uint16_t misc = PERF_RECORD_MISC_USER | (build_id.size ? PERF_RECORD_MISC_MMAP_BUILD_ID : 0);
    hand_over(describer, (struct perf_event_header){PERF_RECORD_MMAP2, misc, 0}, describer->pid,
              cursor_over(&fields, sizeof fields), mapping->path);
}

void process_describe(pid_t pid, uint64_t id, void (*handler)(void *context, struct cursor record),
                      void *context)
{
    struct describer describer = {pid, id, handler, context};
    struct thread_ids threads = {0};
    process_list_threads(pid, &threads);
    vector_each (tid, &threads.all) {
        char path[64];
        char name[64];
        snprintf(path, sizeof path, "/proc/%d/task/%d/comm", pid, *tid);
        size_t length = procfs_read(path, name, sizeof name);
        name[length - (length > 0)] = '\0';
        hand_over(&describer, (struct perf_event_header){PERF_RECORD_COMM, 0, 0}, *tid,
                  cursor_over("", 0), name);
    }
    vector_free(&threads.all);
    process_each_mapping(pid, describe_mapping, &describer);
}
