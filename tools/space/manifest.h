/* What only the recorder could see of where processes live and keep their code, as lines of a
 * trace's manifest. See docs/formats.md. */
#ifndef TOOLS_SPACE_FACTS_H
#define TOOLS_SPACE_FACTS_H

#include "tools/space/machine.h"

void fact_own_namespace(const char *trace, uint32_t pid_namespace);
void fact_whole_machine(const char *trace);

/* Where the image of a process that started at `time` lives. */
void fact_place(const char *trace, uint32_t pid, uint64_t time, const struct place *place);
void fact_inner_tid(const char *trace, uint32_t tid, uint32_t pid_namespace, uint32_t inner_tid);

/* For a process that was forked before the trace began, and has no log of its own. */
void fact_heritage(const char *trace, uint32_t pid, const struct heritage *heritage);

/* A directory with code logs, and the perf map or jitdump that a process wrote itself. */
void fact_log_directory(const char *trace, const char *directory);
void fact_code_file(const char *trace, uint32_t pid, const char *path);

/* Gives them to a machine that has seen no record yet, and has the trace's boot id and logs. */
void facts_apply(const char *trace, struct machine *machine);

#endif
