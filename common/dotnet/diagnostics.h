/* Requests to the diagnostics socket of a .NET runtime, and its replies. A connection carries one
 * request, and the runtime serves one at a time. */
#ifndef COMMON_DOTNET_DIAGNOSTICS_H
#define COMMON_DOTNET_DIAGNOSTICS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/un.h>

/* The command set in the low byte, and the command in the high one. */
enum diagnostics_command {
    DIAGNOSTICS_STOP_SESSION = 0x0102,
    DIAGNOSTICS_START_SESSION_2 = 0x0302,
    DIAGNOSTICS_START_SESSION_4 = 0x0502, /* from .NET 9 on */
    DIAGNOSTICS_ATTACH_PROFILER = 0x0103,
};

/* What the plugin answers to an attach while it is still logging the code from before the last. */
#define DIAGNOSTICS_PLUGIN_IS_BUSY UINT32_C(0x800700aa)

struct diagnostics_request {
    size_t size;
    bool is_too_long;
    uint8_t bytes[UINT16_MAX];
};

struct diagnostics_reply {
    bool is_error;
    uint64_t value; /* an HRESULT, or the id of a session */
};

/* `temporary_directory` is the process's TMPDIR or NULL, and `pid` the one that it sees itself. */
struct sockaddr_un diagnostics_address(const char *temporary_directory, int pid,
                                       uint64_t start_ticks);

/* With a TMPDIR that leaves no room for a name, a runtime before .NET 10 binds the abstract name
 * that is all zeros. Only one process in a network namespace can have that. */
bool diagnostics_is_nameless(const char *temporary_directory);

void diagnostics_begin(struct diagnostics_request *request, enum diagnostics_command command);
void diagnostics_add_bytes(struct diagnostics_request *request, const void *bytes, size_t size);
void diagnostics_add_number(struct diagnostics_request *request, uint64_t value, size_t size);
void diagnostics_add_text(struct diagnostics_request *request, const char *text);

bool diagnostics_send(int connection, struct diagnostics_request *request);
bool diagnostics_receive(int connection, struct diagnostics_reply *reply);

/* False if the connection ends, fails or times out before `size` bytes have come. */
bool diagnostics_read(int connection, void *bytes, size_t size);

#endif
