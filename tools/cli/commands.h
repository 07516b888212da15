/* The commands, one to a file, and what they share. */
#ifndef TOOLS_CLI_COMMANDS_H
#define TOOLS_CLI_COMMANDS_H

#include "tools/cli/arguments.h"
#include "tools/formats/profile.h"

#include <stdio.h>

#define DEFAULT_TRACE "jitagent.trace"

extern const struct command record_command_entry;
extern const struct command merge_command_entry;
extern const struct command report_command_entry;
extern const struct command annotate_command_entry;
extern const struct command diff_command_entry;
extern const struct command events_command_entry;
extern const struct command requests_command_entry;
extern const struct command image_command_entry;
extern const struct command list_command_entry;
extern const struct command hist_command_entry;
extern const struct command stat_command_entry;
extern const struct command doctor_command_entry;
extern const struct command symbols_command_entry;
extern const struct command clean_command_entry;

// clang-format off
#define SAMPLE_FILTER_OPTIONS(options) \
    {"process", 'p', "LIST", "only these pids, names or patterns", .text = &(options).processes}, \
    {"pid", 0, "LIST", "the same as --process", .text = &(options).processes}, \
    {"thread", 't', "LIST", "only these tids, names or patterns", .text = &(options).threads}, \
    {"tid", 0, "LIST", "the same as --thread", .text = &(options).threads}, \
    {"event", 'e', "EVENT", "which event, if several were recorded", .text = &(options).event}
#define WHERE_OPTION(choice) \
    {"where", 0, "KEY=PATTERN", "only the samples with such a label, as in endpoint='GET /cart*'", \
     .text = &(choice).where, .list = true}
#define BY_OPTION(choice) \
    {"by", 0, "KEY", "split by endpoint, request, trace_id, span_id, thread or another label", \
     .text = &(choice).by, .list = true}
// clang-format on

/* The samples in a trace stand for all of it, since they have no names without its logs. The caller
 * frees the result. */
char *whole_input(const char *given);

/* Where merging `input` puts its profile unless told otherwise; the caller frees it. */
char *default_merge_output(const char *input);

/* Reads the profile of `given`, merging first if that was never done. The caller frees it, also
 * after a failure. */
bool load_profile(struct profile *profile, const char *given);

/* A profile has only each thread's totals of what the scheduler did. This replaces one that was cut
 * to a range of time by the whole of `given`, merged anew with totals for that range. */
bool reload_schedules(struct profile *profile, const char *given);

/* For a command that is suggested; the caller frees it. */
char *spell_for_shell(const char *path);

/* The first few. */
void print_notes(const struct profile *profile);

/* Gives the command that fetches symbols, if much time lacks them. `asked` lists the servers that
 * have just been asked, or is NULL. */
void suggest_symbols(FILE *stream, const struct profile *profile, const char *spelt_trace,
                     const char *asked);

/* What `record` and `merge` end with, and `symbols` when it has asked those servers. */
void print_summary(const struct profile *profile, const char *trace);
void print_summary_after(const struct profile *profile, const char *trace, const char *asked);

#endif
