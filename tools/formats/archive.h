/* NAME.trace.zip: a folder in perfcollect's layout. One that we wrote is also a trace directory.
 * See docs/perfcollect.md. */
#ifndef TOOLS_FORMATS_ARCHIVE_H
#define TOOLS_FORMATS_ARCHIVE_H

#include "tools/base/cleanup_guard.h"
#include "tools/base/error.h"
#include "tools/base/mapped_file.h"
#include "tools/formats/zip.h"

#define ARCHIVE_SUFFIX ".trace.zip"
#define ARCHIVE_SCRIPT "perf.data.txt"
#define ARCHIVE_DEBUG_INFO "debuginfo"
#define ARCHIVE_DEBUG_SUFFIX ".debuginfo"
#define ARCHIVE_LTTNG "lttngTrace"
#define ARCHIVE_LOG "perfcollect.log"

enum archive_part {
    PART_PROFILE = 1 << 0,
    PART_TRACE = 1 << 1,      /* the rest of a trace directory of ours, without its samples */
    PART_SAMPLES = 1 << 2,    /* perf.data */
    PART_SCRIPT = 1 << 3,     /* unpacked as ARCHIVE_SCRIPT, whatever its name */
    PART_MAPS = 1 << 4,       /* perf maps, jitdumps and crossgen maps */
    PART_DEBUG_INFO = 1 << 5, /* unpacked into ARCHIVE_DEBUG_INFO */
    PART_LTTNG = 1 << 6,
};

struct archive {
    struct mapped_file file;
    struct zip_input zip;
    size_t folder_length; /* of the start that its names have in common */
    unsigned parts;       /* those that it has, and that are not empty */
    struct scratch scratch;
};

/* A plain file that starts like a zip file or is named like one. */
bool path_is_archive(const char *path);

/* These print their errors. `archive_close` must follow, also after a failure. */
bool archive_open(struct archive *archive, const char *path, struct error *error);
void archive_close(struct archive *archive, struct error *error);

/* Unpacks these parts, without the folder round them, into `directory`; or if that is NULL into
 * `scratch.path`, which lasts until the archive is closed. */
bool archive_unpack(struct archive *archive, unsigned parts, const char *directory,
                    struct error *error);

#endif
