#include "tools/formats/archive.h"

#include "common/text.h"
#include "tools/base/files.h"
#include "tools/formats/trace.h"

#include <errno.h>
#include <fnmatch.h>

/* The first row that matches a name inside the folder decides. */
static const struct {
    const char *pattern;
    enum archive_part part;
} layout[] = {
    {TRACE_PROFILE, PART_PROFILE},      {TRACE_MANIFEST, PART_TRACE},
    {TRACE_VDSO, PART_TRACE},           {TRACE_GLUE, PART_TRACE},
    {TRACE_KERNEL_SYMBOLS, PART_TRACE}, {TRACE_LOGS "/*", PART_TRACE},
    {TRACE_SAMPLES, PART_SAMPLES},      {"*" ARCHIVE_DEBUG_SUFFIX, PART_DEBUG_INFO},
    {"*/metadata", PART_LTTNG},         {"*/channel*", PART_LTTNG},
    {ARCHIVE_LTTNG "/*", PART_LTTNG},   {"*/*", 0},
    {"*.data.txt", PART_SCRIPT},        {"perf-*.map", PART_MAPS},
    {"jit-*.dump", PART_MAPS},          {"perfinfo-*.map", PART_MAPS},
    {"*.ni.*.map", PART_MAPS},
};

bool path_is_archive(const char *path)
{
    struct stat status;
    struct mapped_file file;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode) || !mapped_file_open(&file, path))
        return false;
    bool is_zip = zip_has_magic(mapped_file_cursor(&file));
    mapped_file_close(&file);
    return is_zip || ends_with(path, ".zip");
}

/* The Finder adds such a folder when it packs one. */
static bool is_foreign(const struct zip_entry *entry)
{
    return starts_with(entry->name, "__MACOSX/");
}

static unsigned part_of(const struct archive *archive, const struct zip_entry *entry)
{
    for (size_t i = 0; !is_foreign(entry) && i < COUNT_OF(layout); i++) {
        if (fnmatch(layout[i].pattern, entry->name + archive->folder_length, 0) == 0)
            return layout[i].part;
    }
    return 0;
}

/* People repack archives without their folder, or inside more of them. LTTng's own folders stay. */
static size_t common_folder_length(const struct zip_input *zip)
{
    const char *first = NULL;
    size_t length = 0;
    vector_each (entry, &zip->files) {
        if (is_foreign(entry))
            continue;
        if (!first) {
            first = entry->name;
            const char *lttng = strstr(first, "/ust/");
            length = (size_t)((lttng ? lttng + 1 : base_name(first)) - first);
        }
        while (length && (first[length - 1] != '/' || strncmp(first, entry->name, length) != 0))
            length--;
    }
    return length;
}

bool archive_open(struct archive *archive, const char *path, struct error *error)
{
    *archive = (struct archive){0};
    if (!mapped_file_open(&archive->file, path))
        return error_set(error, "cannot read %s: %s", path, strerror(errno));
    if (!zip_input_open(&archive->zip, path, mapped_file_cursor(&archive->file), error))
        return false;
    archive->folder_length = common_folder_length(&archive->zip);
    vector_each (entry, &archive->zip.files)
        archive->parts |= entry->size ? part_of(archive, entry) : 0;
    return true;
}

void archive_close(struct archive *archive, struct error *error)
{
    scratch_remove(&archive->scratch, error);
    zip_input_close(&archive->zip);
    mapped_file_close(&archive->file);
}

bool archive_unpack(struct archive *archive, unsigned parts, const char *directory,
                    struct error *error)
{
    if (!directory && !archive->scratch.path && !scratch_make(&archive->scratch, error))
        return false;
    bool unpacked = true;
    vector_each (entry, &archive->zip.files) {
        unsigned part = part_of(archive, entry);
        if (!unpacked || !(part & parts) || (part == PART_SCRIPT && !entry->size))
            continue;
        char *name =
            part == PART_DEBUG_INFO
                ? format_string(ARCHIVE_DEBUG_INFO "/%llu", (unsigned long long)entry->index)
                : copy_string(part == PART_SCRIPT ? ARCHIVE_SCRIPT
                                                  : entry->name + archive->folder_length);
        unpacked = zip_input_unpack(&archive->zip, entry,
                                    directory ? directory : archive->scratch.path, name, error);
        parts &= part == PART_SCRIPT ? ~part : parts; /* the first of them counts */
        free(name);
    }
    return unpacked;
}
