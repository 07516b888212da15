/* Writes the records that tell of code. The caller holds the agent's lock.
 * Functions return 0 or a negative errno value. */
#ifndef AGENT_LOG_CODE_LOG_H
#define AGENT_LOG_CODE_LOG_H

#include "agent/include/jitagent.h"
#include "agent/include/jitagent_log.h"

int code_log_module_load(const struct jitagent_module *module);
int code_log_module_unload(uint64_t id);
int code_log_code_load(const struct jitagent_code *code);
int code_log_code_frames(const struct jitagent_code *code);
int code_log_code_move(const void *from, const void *to, size_t size);
int code_log_code_unload(const void *address, size_t size);
int code_log_code_offsets(const void *address, const struct jitagent_offset *offsets, size_t count);
int code_log_code_bytes(const void *address, size_t size);

#endif
