/* Writes this process's code log. The caller holds the agent's lock, except for `count_drop`.
 * Functions return 0 or a negative errno value. */
#ifndef AGENT_LOG_CODE_LOG_H
#define AGENT_LOG_CODE_LOG_H

#include "agent/config.h"
#include "agent/include/jitagent.h"
#include "agent/include/jitagent_log.h"

/* Starts a log. In a fork child it continues the one that the parent had open. */
int code_log_open(const struct config *config);

void code_log_close(void);

/* Who this process is; valid after `code_log_open`, even if that failed. */
const struct jitagent_log_identity *code_log_identity(void);

int code_log_module_load(const struct jitagent_module *module);
int code_log_module_unload(uint64_t id);
int code_log_code_load(const struct jitagent_code *code);
int code_log_code_move(const void *from, const void *to, size_t size);
int code_log_code_unload(const void *address, size_t size);
int code_log_code_offsets(const void *address, const struct jitagent_offset *offsets, size_t count);
int code_log_code_bytes(const void *address, size_t size);
/* Without the lock the log may be closing, so the drop is only noted, until one with it. */
void code_log_count_drop(bool has_lock);

#endif
