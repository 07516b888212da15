/* Facts from /proc that both the agent and the tools need. Nothing here allocates. */
#ifndef COMMON_PROCFS_H
#define COMMON_PROCFS_H

#include <stddef.h>
#include <stdint.h>

#define BOOT_ID_SIZE 40

/* Reads the start of a small file as a terminated string and returns its length, 0 on failure. */
size_t procfs_read(const char *path, char *buffer, size_t capacity);

/* When a process started, in clock ticks since boot, given the path of its stat file; or 0. */
uint64_t procfs_start_ticks(const char *stat_path);

/* Monotonic times and kernel addresses compare only within one boot. Empty if unknown. */
void procfs_boot_id(char boot_id[BOOT_ID_SIZE]);

#endif
