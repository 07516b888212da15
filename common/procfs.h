/* Facts from /proc that both the agent and the tools need. Nothing here allocates. */
#ifndef COMMON_PROCFS_H
#define COMMON_PROCFS_H

#include <stddef.h>
#include <stdint.h>

#define BOOT_ID_SIZE 40
#define PROCFS_PATH_SIZE 64

/* Paths such as /proc/PID/stat, which last until the end of the enclosing block. */
#define PROCESS_PATH(pid, entry) procfs_path((char[PROCFS_PATH_SIZE]){0}, (long)(pid), -1, entry)
#define THREAD_PATH(pid, tid, entry)                                                               \
    procfs_path((char[PROCFS_PATH_SIZE]){0}, (long)(pid), (long)(tid), entry)
#define OWN_THREAD_PATH(tid, entry) procfs_own_thread_path((char[PROCFS_PATH_SIZE]){0}, tid, entry)
#define DESCRIPTOR_PATH(descriptor) procfs_descriptor_path((char[PROCFS_PATH_SIZE]){0}, descriptor)

const char *procfs_path(char path[PROCFS_PATH_SIZE], long pid, long tid, const char *entry);
const char *procfs_own_thread_path(char path[PROCFS_PATH_SIZE], int tid, const char *entry);
const char *procfs_descriptor_path(char path[PROCFS_PATH_SIZE], int descriptor);

/* Reads the start of a small file as a terminated string and returns its length, 0 on failure. */
size_t procfs_read(const char *path, char *buffer, size_t capacity);

/* A number in the text of a stat file, counted from 1 as in proc(5); 0 if it is not there. */
uint64_t procfs_stat_field(const char *line, int number);

/* When a process started, in clock ticks since boot, given the path of its stat file; or 0. */
uint64_t procfs_start_ticks(const char *stat_path);

/* Monotonic times and kernel addresses compare only within one boot. Empty if unknown. */
void procfs_boot_id(char boot_id[BOOT_ID_SIZE]);

#endif
