#include "tools/record/attach/dotnet/diagnostics_socket.h"

#include "common/basics.h"
#include "common/dotnet/diagnostics.h"
#include "common/procfs.h"
#include "common/text.h"
#include "tools/base/memory.h"
#include "tools/base/roots.h"
#include "tools/record/attach/dotnet/missing_socket.h"
#include "tools/target/process_socket.h"
#include "tools/target/running_process.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <unistd.h>

#define RUNTIME_IS_STARTING UINT32_C(0x8013135b)
#define PROFILER_DECLINED UINT32_C(0x80131375)

enum {
    TIMEOUT_SECONDS = 30,
};

enum retry {
    RETRY_NEVER,
    RETRY_IF_NEW, /* the process may not be ready yet */
    RETRY_IF_IN_TIME,
};

static bool send_attach(int connection, const char *library, const char *request)
{
    static const uint8_t any_class_id[16] = {1};
    struct diagnostics_request message;
    diagnostics_begin(&message, DIAGNOSTICS_ATTACH_PROFILER);
    diagnostics_add_number(&message, TIMEOUT_SECONDS * UINT64_C(1000), 4);
    diagnostics_add_bytes(&message, any_class_id, sizeof any_class_id);
    diagnostics_add_text(&message, library);
    diagnostics_add_number(&message, strlen(request) + 1, 4);
    diagnostics_add_bytes(&message, request, strlen(request) + 1);
    return diagnostics_send(connection, &message);
}

char *diagnostics_socket_path(pid_t pid)
{
    struct process_ids ids;
    process_read_ids(pid, &ids);
    char *directory = process_variable(pid, "TMPDIR");
    bool is_nameless = diagnostics_is_nameless(directory) && process_has_nameless_socket(pid);
    struct sockaddr_un address = diagnostics_address(directory, ids.inner_pid,
                                                     procfs_start_ticks(PROCESS_PATH(pid, "stat")));
    free(directory);
    if (is_nameless)
        return NULL;
    if (address.sun_path[0] == '/')
        return copy_string(address.sun_path);
    char current[PATH_MAX];
    process_current_directory(pid, current);
    return format_string("%s/%s", current, address.sun_path);
}

static char *explain_no_connection(pid_t pid, const char *inner_path, const char *path, int cause)
{
    if (cause == EPERM)
        return format_string("another process listens at %s", path);
    if (cause != ENOENT && cause != ENOTDIR && ends_with(inner_path, "-socket"))
        return format_string("cannot connect to %s: %s", path, strerror(cause));
    char *reason = explain_missing_socket(pid, inner_path);
    char *problem = format_string("it has no diagnostics socket at %s: %s", path, reason);
    free(reason);
    return problem;
}

static char *explain_refusal(pid_t pid, const char *library, uint32_t result)
{
    char *setting = setting_that_is_off(pid, "EnableDiagnostics_Profiler");
    char *problem =
        setting ? format_string("it was started with %s; start it again without that", setting)
                : format_string("the runtime refused %s with error 0x%08x", library, result);
    free(setting);
    return problem;
}

/* Returns what went wrong, or NULL. */
static char *open_connection(pid_t pid, int *connection)
{
    char *inner_path = diagnostics_socket_path(pid);
    if (!inner_path) {
        *connection = connect_to_nameless_socket(pid, TIMEOUT_SECONDS);
        return *connection >= 0
                   ? NULL
                   : format_string("cannot connect to its diagnostics socket: %s", strerror(errno));
    }
    struct roots roots = {0};
    const struct root *root = NULL;
    root_of_process(&roots, pid, &root);
    char *path = path_in_root(root, inner_path);
    *connection = connect_to_process(pid, (struct rooted_path){root, inner_path}, TIMEOUT_SECONDS);
    char *problem = *connection >= 0 ? NULL : explain_no_connection(pid, inner_path, path, errno);
    free(inner_path);
    free(path);
    roots_free(&roots);
    return problem;
}

static char *ask_to_load(pid_t pid, const char *library, const char *request, enum retry *retry)
{
    int connection;
    char *problem = open_connection(pid, &connection);
    *retry = problem ? RETRY_IF_NEW : RETRY_NEVER;
    if (problem)
        return problem;
    struct diagnostics_reply reply;
    bool answered =
        send_attach(connection, library, request) && diagnostics_receive(connection, &reply);
    close(connection);
    if (!answered)
        return copy_string("the runtime did not answer on its diagnostics socket");
    uint32_t result = (uint32_t)reply.value;
    /* A plugin that is there already takes the request and declines a second slot. */
    if (result == 0 || result == PROFILER_DECLINED)
        return NULL;
    if (result == DIAGNOSTICS_PLUGIN_IS_BUSY) {
        *retry = RETRY_IF_IN_TIME;
        return copy_string("the plugin is still listing the code from before the attach");
    }
    if (result == RUNTIME_IS_STARTING) {
        *retry = RETRY_IF_NEW;
        return copy_string("the runtime is still starting; try again");
    }
    return explain_refusal(pid, library, result);
}

static char *insist(pid_t pid, const char *library, const char *request)
{
    uint64_t deadline = clock_now(CLOCK_MONOTONIC) + 2 * NANOSECONDS_PER_SECOND * TIMEOUT_SECONDS;
    for (;;) {
        enum retry retry;
        char *problem = ask_to_load(pid, library, request, &retry);
        if (retry == RETRY_IF_IN_TIME && clock_now(CLOCK_MONOTONIC) < deadline)
            nanosleep(&(struct timespec){.tv_nsec = 5 * NANOSECONDS_PER_MILLISECOND}, NULL);
        else if (retry != RETRY_IF_NEW || !process_nap_if_new(pid))
            return problem;
        free(problem);
    }
}

/* The plugin lists earlier code after it has answered, and takes no request until it is done. */
char *diagnostics_load_profiler(pid_t pid, const char *library, const char *request)
{
    char *problem = insist(pid, library, request);
    if (!problem)
        free(insist(pid, library, ""));
    return problem;
}
