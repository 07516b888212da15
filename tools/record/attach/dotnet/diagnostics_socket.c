#include "tools/record/attach/dotnet/diagnostics_socket.h"

#include "common/cursor.h"
#include "common/printable.h"
#include "common/procfs.h"
#include "tools/base/memory.h"
#include "tools/base/roots.h"
#include "tools/target/process_socket.h"
#include "tools/target/running_process.h"

#include <errno.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#define MAGIC "DOTNET_IPC_V1"
#define RUNTIME_IS_STARTING UINT32_C(0x8013135b)
#define PROFILER_DECLINED UINT32_C(0x80131375)

enum {
    HEADER_SIZE = 20,
    ATTACH_PROFILER = 0x0103, /* the command set, then the command */
    TIMEOUT_SECONDS = 30,
};

struct message {
    VECTOR(uint8_t) bytes;
};

static void put(struct message *message, uint32_t value, size_t size)
{
    vector_append(&message->bytes, &value, size);
}

static void put_utf16(struct message *message, const char *text)
{
    size_t start = message->bytes.count;
    put(message, 0, 4);
    for (size_t length; *text; text += length) {
        length = LARGER(printable_length(text), 1);
        uint32_t point = (uint8_t)text[0] & (length == 1 ? 0xff : 0x7f >> length);
        for (size_t i = 1; i < length; i++)
            point = point << 6 | (text[i] & 0x3f);
        if (point > 0xffff)
            put(message, 0xd7c0 + (point >> 10), 2);
        put(message, point > 0xffff ? 0xdc00 | (point & 0x3ff) : point, 2);
    }
    put(message, 0, 2);
    uint32_t units = (uint32_t)(message->bytes.count - start - 4) / 2;
    memcpy(message->bytes.items + start, &units, sizeof units);
}

static struct message attach_request(const char *library, const char *request)
{
    static const uint8_t any_class_id[16] = {1};
    struct message message = {0};
    vector_append(&message.bytes, MAGIC, sizeof MAGIC);
    put(&message, 0, 2);
    put(&message, ATTACH_PROFILER, 4);
    put(&message, TIMEOUT_SECONDS * 1000, 4);
    vector_append(&message.bytes, any_class_id, sizeof any_class_id);
    put_utf16(&message, library);
    put(&message, (uint32_t)strlen(request) + 1, 4);
    vector_append(&message.bytes, request, strlen(request) + 1);
    uint16_t size = (uint16_t)message.bytes.count;
    memcpy(message.bytes.items + sizeof MAGIC, &size, sizeof size);
    return message;
}

static char *socket_path(pid_t pid)
{
    char stat_path[64];
    snprintf(stat_path, sizeof stat_path, "/proc/%d/stat", pid);
    const struct root *root = NULL;
    struct process_ids ids;
    root_of_process(pid, &root);
    process_read_ids(pid, &ids);
    char *directory = process_variable(pid, "TMPDIR");
    struct sockaddr_un address; /* the runtime cuts the name to fit into one */
    snprintf(address.sun_path, sizeof address.sun_path, "%s/dotnet-diagnostic-%d-%llu-socket",
             directory && directory[0] == '/' ? directory : "/tmp", ids.inner_pid,
             (unsigned long long)procfs_start_ticks(stat_path));
    free(directory);
    return path_in_root(root, address.sun_path);
}

static char *ask_to_load(pid_t pid, const char *library, const char *request, bool *may_be_early)
{
    char *path = socket_path(pid);
    int connection = connect_to_process(pid, path, TIMEOUT_SECONDS);
    char *problem =
        connection >= 0
            ? NULL
            : format_string(
                  "cannot connect to %s: %s; DOTNET_EnableDiagnostics=0 turns that socket off",
                  path, strerror(errno));
    free(path);
    *may_be_early = problem != NULL;
    if (problem)
        return problem;
    struct message message = attach_request(library, request);
    uint8_t reply[HEADER_SIZE + 4];
    bool answered = send(connection, message.bytes.items, message.bytes.count, MSG_NOSIGNAL) > 0 &&
                    recv(connection, reply, sizeof reply, MSG_WAITALL) == sizeof reply;
    close(connection);
    vector_free(&message.bytes);
    if (!answered)
        return copy_string("the runtime did not answer on its diagnostics socket");
    struct cursor payload = cursor_over(reply + HEADER_SIZE, 4);
    uint32_t result = cursor_u32(&payload);
    /* A plugin that is there already takes the request and declines a second slot. */
    if (result == 0 || result == PROFILER_DECLINED)
        return NULL;
    *may_be_early = result == RUNTIME_IS_STARTING;
    if (*may_be_early)
        return copy_string("the runtime is still starting; try again");
    return format_string("the runtime refused %s with error 0x%08x; can its user read that file, "
                         "and is it built for the process's C library?",
                         library, result);
}

char *diagnostics_load_profiler(pid_t pid, const char *library, const char *request)
{
    for (;;) {
        bool may_be_early;
        char *problem = ask_to_load(pid, library, request, &may_be_early);
        if (!may_be_early || !process_nap_if_new(pid))
            return problem;
        free(problem);
    }
}
