#include "coreclr-plugin/rundown.h"

#include "common/dotnet/diagnostics.h"
#include "common/dotnet/nettrace.h"
#include "common/procfs.h"
#include "coreclr-plugin/profiling_api.h"

#include <stdlib.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <unistd.h>

enum {
    TIMEOUT_SECONDS = 20,
    BUFFER_MEGABYTES = 2048, /* taken as needed; the runtime drops what does not fit */
    FORMAT_NETTRACE = 1,
    FIRST_WITH_CHOICE_OF_EVENTS = 9,
    /* Compiled and precompiled methods and IL maps, at the session's end. */
    RUNDOWN_KEYWORDS = 0x10 | 0x20 | 0x20000 | 0x100,
};

struct rundown {
    int stream;
    rundown_callback *take_event;
    void *context;
    struct diagnostics_request request;
};

static bool leads_to_this_process(int connection)
{
    struct ucred peer;
    return getsockopt(connection, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer}) == 0 &&
           peer.pid == getpid();
}

/* Returns the connection that has taken the request, or -1. */
static int send_request(struct diagnostics_request *request)
{
    const struct timeval timeout = {.tv_sec = TIMEOUT_SECONDS};
    struct sockaddr_un address =
        diagnostics_address(getenv("TMPDIR"), getpid(), procfs_start_ticks("/proc/self/stat"));
    if (diagnostics_is_nameless(getenv("TMPDIR")))
        address = (struct sockaddr_un){.sun_family = AF_UNIX};
    int connection = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (connection < 0)
        return -1;
    if (setsockopt(connection, SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof timeout) == 0 &&
        setsockopt(connection, SOL_SOCKET, SO_SNDTIMEO, &timeout, sizeof timeout) == 0 &&
        connect(connection, (struct sockaddr *)&address, sizeof address) == 0 &&
        leads_to_this_process(connection) && diagnostics_send(connection, request))
        return connection;
    close(connection);
    return -1;
}

/* A session needs a provider, and this one's has no events. */
static void write_start(struct diagnostics_request *request)
{
    bool can_choose = runtime_major_version() >= FIRST_WITH_CHOICE_OF_EVENTS;
    diagnostics_begin(request,
                      can_choose ? DIAGNOSTICS_START_SESSION_4 : DIAGNOSTICS_START_SESSION_2);
    diagnostics_add_number(request, BUFFER_MEGABYTES, 4);
    diagnostics_add_number(request, FORMAT_NETTRACE, 4);
    if (can_choose)
        diagnostics_add_number(request, RUNDOWN_KEYWORDS, 8);
    diagnostics_add_number(request, !can_choose, 1); /* wants stacks, or else wants a rundown */
    diagnostics_add_number(request, 1, 4);           /* providers */
    diagnostics_add_number(request, 0, 8);           /* its keywords */
    diagnostics_add_number(request, LEVEL_INFORMATIONAL, 4);
    diagnostics_add_text(request, "Jitagent-Nothing");
    diagnostics_add_number(request, 0, 4); /* no filter */
}

static bool read_stream(void *context, void *bytes, size_t size)
{
    return diagnostics_read(((struct rundown *)context)->stream, bytes, size);
}

static void pass_event_on(void *context, uint32_t id, struct cursor payload)
{
    const struct rundown *rundown = context;
    rundown->take_event(rundown->context, id, payload);
}

static const char *end_session(struct rundown *rundown)
{
    struct diagnostics_reply reply;
    if (!diagnostics_receive(rundown->stream, &reply) || reply.is_error)
        return "the runtime did not start an EventPipe session";
    diagnostics_begin(&rundown->request, DIAGNOSTICS_STOP_SESSION);
    diagnostics_add_number(&rundown->request, reply.value, 8);
    int stopper = send_request(&rundown->request);
    if (stopper < 0)
        return "the diagnostics socket takes no second connection";
    const struct nettrace_reader reader = {RUNTIME_PROVIDER "Rundown", read_stream, pass_event_on,
                                           rundown};
    bool is_whole = nettrace_read(&reader);
    /* The runtime answers only once it has written everything, or has failed to. */
    shutdown(rundown->stream, SHUT_RDWR);
    diagnostics_receive(stopper, &reply);
    close(stopper);
    return is_whole ? NULL : "the runtime's list of methods broke off";
}

const char *rundown_read(rundown_callback *take_event, void *context)
{
    struct rundown *rundown = malloc(sizeof *rundown);
    if (!rundown)
        return "out of memory";
    rundown->take_event = take_event;
    rundown->context = context;
    write_start(&rundown->request);
    rundown->stream = send_request(&rundown->request);
    const char *problem = "the process cannot connect to its own diagnostics socket";
    if (rundown->stream >= 0) {
        problem = end_session(rundown);
        close(rundown->stream);
    }
    free(rundown);
    return problem;
}
