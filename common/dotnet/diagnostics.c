#include "common/dotnet/diagnostics.h"

#include "common/basics.h"
#include "common/dotnet/wide_text.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>

#define MAGIC "DOTNET_IPC_V1"

struct header {
    char magic[sizeof MAGIC];
    uint16_t size; /* with the header */
    uint16_t command;
    uint16_t reserved;
};

struct sockaddr_un diagnostics_address(const char *temporary_directory, int pid,
                                       uint64_t start_ticks)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX}; /* the runtime cuts the name to fit too */
    const char *directory =
        temporary_directory && *temporary_directory ? temporary_directory : "/tmp";
    snprintf(address.sun_path, sizeof address.sun_path, "%s%sdotnet-diagnostic-%d-%llu-socket",
             directory, directory[strlen(directory) - 1] == '/' ? "" : "/", pid,
             (unsigned long long)start_ticks);
    return address;
}

bool diagnostics_is_nameless(const char *temporary_directory)
{
    const size_t longest = 94; /* with its slash; the runtime's format has to fit behind it */
    size_t length = temporary_directory ? strlen(temporary_directory) : 0;
    return length && length + (temporary_directory[length - 1] != '/') > longest;
}

void diagnostics_add_bytes(struct diagnostics_request *request, const void *bytes, size_t size)
{
    request->is_too_long |= size > sizeof request->bytes - request->size;
    if (request->is_too_long)
        return;
    memcpy(request->bytes + request->size, bytes, size);
    request->size += size;
}

void diagnostics_begin(struct diagnostics_request *request, enum diagnostics_command command)
{
    const struct header header = {.magic = MAGIC, .command = (uint16_t)command};
    request->size = 0;
    request->is_too_long = false;
    diagnostics_add_bytes(request, &header, sizeof header);
}

void diagnostics_add_number(struct diagnostics_request *request, uint64_t value, size_t size)
{
    diagnostics_add_bytes(request, &value, size);
}

void diagnostics_add_text(struct diagnostics_request *request, const char *text)
{
    uint16_t wide[PATH_MAX];
    size_t count = 1;
    utf16_from_utf8(wide, COUNT_OF(wide), text);
    while (wide[count - 1])
        count++;
    diagnostics_add_number(request, count, 4);
    diagnostics_add_bytes(request, wide, count * sizeof *wide);
}

bool diagnostics_send(int connection, struct diagnostics_request *request)
{
    uint16_t size = (uint16_t)request->size;
    memcpy(request->bytes + offsetof(struct header, size), &size, sizeof size);
    return !request->is_too_long && send(connection, request->bytes, size, MSG_NOSIGNAL) == size;
}

bool diagnostics_read(int connection, void *bytes, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t count = recv(connection, (char *)bytes + done, size - done, 0);
        if (count == 0 || (count < 0 && errno != EINTR))
            return false;
        done += count > 0 ? (size_t)count : 0;
    }
    return true;
}

bool diagnostics_receive(int connection, struct diagnostics_reply *reply)
{
    const uint16_t error = 0xffff;
    struct header header;
    if (!diagnostics_read(connection, &header, sizeof header) || header.size < sizeof header ||
        header.size > sizeof header + sizeof reply->value)
        return false;
    *reply = (struct diagnostics_reply){.is_error = header.command == error};
    return diagnostics_read(connection, &reply->value, header.size - sizeof header);
}
