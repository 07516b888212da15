/* The agent's settings: the environment first, then a runtime's option string. */
#ifndef AGENT_CONFIG_H
#define AGENT_CONFIG_H

#include <limits.h>
#include <stdbool.h>
#include <stdint.h>

enum output {
    OUTPUT_PERF_MAP = 1 << 0,
    OUTPUT_JITDUMP = 1 << 1,
    OUTPUT_IMAGE = 1 << 2,
    OUTPUT_LTTNG = 1 << 3,
};

struct config {
    char directory[PATH_MAX]; /* absolute, because the host may change its own */
    bool directory_is_default;
    bool may_fall_back; /* to the default directory, for a process that has become another user */
    unsigned outputs;
    uint64_t size_limit; /* of each file; UINT64_MAX for none */
    unsigned events;     /* a bit for each event group */
    char providers[1024];
    bool wants_lines;
    char runtime[16];
    uint64_t recorder; /* the number of the recorder whose request these are, or 0 */
};

/* Both warn about what they do not understand and go on without it. */
void config_read_environment(struct config *config);
void config_apply_options(struct config *config, const char *options);

void config_use_default_directory(struct config *config);

/* Makes the directory if need be. Returns 0 or a negative errno value; -EPERM means that the
 * default directory, whose name anybody can predict, is not safely the user's own. */
int config_prepare_directory(const struct config *config);

#endif
