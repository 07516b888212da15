#include "tools/cli/archives.h"

#include "tools/base/files.h"
#include "tools/base/message.h"
#include "tools/formats/archive.h"
#include "tools/formats/origins.h"
#include "tools/formats/trace.h"

#include <unistd.h>

enum {
    WHOLE_TRACE = PART_PROFILE | PART_TRACE | PART_SAMPLES
};

bool read_profile_with_notes(struct profile *profile, const char *path)
{
    bool was_read = profile_read(profile, path, printed_errors());
    for (size_t i = 0; was_read && i < profile->notes.count; i++)
        warn("%s", profile_string(profile, profile->notes.items[i]));
    if (was_read)
        origins_assign(profile, NULL);
    return was_read;
}

static bool unpack_as_trace(struct archive *archive, const char *output)
{
    struct trace_claim claim;
    if (!trace_claim(&claim, output, printed_errors()))
        return false;
    char *manifest = path_join(claim.path, TRACE_MANIFEST);
    unlink(manifest);
    free(manifest);
    if (!archive_unpack(archive, WHOLE_TRACE, claim.path, printed_errors())) {
        trace_claim_undo(&claim, printed_errors());
        return false;
    }
    trace_claim_keep(&claim, printed_errors());
    free(claim.path);
    return true;
}

static bool take_own_profile(struct archive *archive, const char *output, struct profile *profile)
{
    if (!archive_unpack(archive, PART_PROFILE, NULL, printed_errors()))
        return false;
    char *path = path_join(archive->scratch.path, TRACE_PROFILE);
    profile_free(profile);
    bool was_read = read_profile_with_notes(profile, path);
    free(path);
    if (!was_read)
        return fail("%s has no profile that can be read", archive->zip.path);
    return !output || unpack_as_trace(archive, output);
}

/* Of the original script's files, the text has the names that only its machine knew. */
static bool merge_unpacked(struct archive *archive, struct merge_options options, bool is_ours,
                           struct profile *profile)
{
    bool has_script = archive->parts & PART_SCRIPT;
    unsigned parts = is_ours ? WHOLE_TRACE : PART_MAPS | (has_script ? PART_SCRIPT : PART_SAMPLES);
    if (!archive_unpack(archive, parts, NULL, printed_errors()))
        return false;
    const char *folder = archive->scratch.path;
    char *samples = path_join(folder, has_script ? ARCHIVE_SCRIPT : TRACE_SAMPLES);
    options.input = is_ours ? folder : samples;
    if (!is_ours && !options.directory)
        options.directory = folder;
    profile_free(profile);
    bool merged = merge(&options, profile, printed_errors()) ||
                  fail("the samples of %s cannot be merged", archive->zip.path);
    free(samples);
    return merged;
}

bool merge_archive(const struct merge_options *options, struct profile *profile)
{
    struct archive archive;
    profile_init(profile);
    bool merged = archive_open(&archive, options->input, printed_errors());
    bool is_ours = (archive.parts & PART_PROFILE) && (archive.parts & PART_TRACE);
    if (merged && is_ours && !options->directory && !options->vmlinux && !options->scheduled.end)
        merged = take_own_profile(&archive, options->output, profile);
    else if (merged && archive.parts & (PART_SCRIPT | PART_SAMPLES))
        merged = merge_unpacked(&archive, *options, is_ours, profile);
    else if (merged && archive.parts & PART_LTTNG)
        merged = fail("%s has no samples, only LTTng events; see them with 'jitagent-perfcollect "
                      "view %s -viewer lttng'",
                      options->input, options->input);
    else if (merged)
        merged = fail("%s has neither " TRACE_SAMPLES " nor " ARCHIVE_SCRIPT
                      "; a .trace.zip is what 'jitagent-perfcollect collect' writes",
                      options->input);
    archive_close(&archive, printed_errors());
    return merged;
}
