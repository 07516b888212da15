/* The JVM opens /tmp/.java_pidPID when it gets SIGQUIT while /tmp/.attach_pidPID exists. Otherwise
 * that signal makes it print all its stacks on stdout, and it kills a process that has no handler.
 * So it is sent once, and only to a JVM that is known to take it in the right way. */
#include "tools/record/attach/hotspot/hotspot_socket.h"

#include "common/procfs.h"
#include "common/text.h"
#include "tools/base/mapped_file.h"
#include "tools/base/memory.h"
#include "tools/base/message.h"
#include "tools/base/roots.h"
#include "tools/target/process_socket.h"
#include "tools/target/running_process.h"

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <signal.h>
#include <sys/socket.h>
#include <unistd.h>

#define DISABLING_OPTION "-XX:+DisableAttachMechanism"

enum {
    LISTENER_MILLISECONDS = 10000,
    ANSWER_SECONDS = 30,
    LONGEST_ARGUMENT = 1024,
};

struct jvm {
    pid_t pid;
    struct process_ids ids;
    const struct root *root;
    int directory; /* its /tmp */
};

/* The thread that answers signals is the last thing that a starting JVM needs for an attach. */
static bool has_signal_thread(pid_t pid)
{
    struct thread_ids threads = {0};
    bool has_it = false;
    process_list_threads(pid, &threads);
    for (size_t i = 0; i < threads.all.count && !has_it; i++) {
        char name[32];
        process_thread_name(pid, threads.all.items[i], name, sizeof name);
        has_it = starts_with(name, "Signal Dispatch");
    }
    vector_free(&threads.all);
    return has_it;
}

/* The JVM's counters have a string whose first letter says whether it can be attached to, however
 * that was set. Only padding lies between a counter's name and its value. */
static bool counters_forbid_attach(const struct jvm *jvm)
{
    static const char name[] = "sun.rt.jvmCapabilities";
    char *pattern = format_string("%s/hsperfdata_*", DESCRIPTOR_PATH(jvm->directory));
    glob_t found = {0};
    glob(pattern, 0, NULL, &found);
    bool forbids = false;
    for (size_t i = 0; i < found.gl_pathc; i++) {
        char *path = format_string("/tmp/%s/%d", base_name(found.gl_pathv[i]), jvm->ids.inner_pid);
        struct mapped_file file;
        bool is_open = mapped_file_open_in(&file, (struct rooted_path){jvm->root, path});
        free(path);
        if (!is_open)
            continue;
        struct cursor bytes = mapped_file_cursor(&file);
        const uint8_t *entry =
            bytes.size ? memmem(bytes.data, bytes.size, name, sizeof name) : NULL;
        struct cursor value =
            cursor_from(&bytes, entry ? (size_t)(entry - bytes.data) + sizeof name : bytes.size);
        uint8_t first = 0;
        while (!first && cursor_left(&value))
            first = cursor_u8(&value);
        forbids |= first == '0';
        mapped_file_close(&file);
    }
    globfree(&found);
    free(pattern);
    return forbids;
}

static bool options_forbid_attach(pid_t pid)
{
    static const char *const variables[] = {"JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS",
                                            "_JAVA_OPTIONS"};
    bool forbids = false;
    for (size_t i = 0; i < COUNT_OF(variables); i++) {
        char *options = process_variable(pid, variables[i]);
        forbids |= options && strstr(options, DISABLING_OPTION);
        free(options);
    }
    char **words = process_command_line(pid);
    for (char **word = words; word && *word; word++)
        forbids |= ends_with(*word, DISABLING_OPTION);
    free(words);
    return forbids;
}

/* It answers its own user and root, but our root is nobody in a user namespace. */
static int connect_to(const struct jvm *jvm)
{
    char *path = format_string("/tmp/.java_pid%d", jvm->ids.inner_pid);
    gid_t group = getegid();
    bool has_changed = geteuid() == 0 && setegid(jvm->ids.gid) == 0;
    int connection =
        !has_changed || seteuid(jvm->ids.uid) == 0
            ? connect_to_process(jvm->pid, (struct rooted_path){jvm->root, path}, ANSWER_SECONDS)
            : -1;
    if (has_changed && (seteuid(0) != 0 || setegid(group) != 0))
        warn("cannot become root again: %s", strerror(errno));
    free(path);
    return connection;
}

/* The file has to be the JVM's user's, since root outside a user namespace is nobody inside. */
static bool make_trigger(const struct jvm *jvm, const char *name)
{
    files_act_as(&jvm->ids);
    unlinkat(jvm->directory, name, 0);
    int file = openat(jvm->directory, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    files_act_as(NULL);
    if (file >= 0)
        close(file);
    return file >= 0;
}

static char *start_listener(const struct jvm *jvm, int *connection)
{
    if (options_forbid_attach(jvm->pid) || counters_forbid_attach(jvm))
        return copy_string("it was started with " DISABLING_OPTION);
    if (!(jvm->ids.caught_signals >> (SIGQUIT - 1) & 1) || !has_signal_thread(jvm->pid))
        return copy_string("it does not answer signals; if it is only starting, try again");
    char *trigger = format_string(".attach_pid%d", jvm->ids.inner_pid);
    char *problem = NULL;
    if (!make_trigger(jvm, trigger) || kill(jvm->pid, SIGQUIT) != 0)
        problem = format_string("cannot ask for its socket through /tmp/%s: %s", trigger,
                                strerror(errno));
    for (int waited = 0; !problem && (*connection = connect_to(jvm)) < 0; waited += 10) {
        if (waited >= LISTENER_MILLISECONDS || kill(jvm->pid, 0) != 0)
            problem = format_string("it did not open /tmp/.java_pid%d", jvm->ids.inner_pid);
        nanosleep(&(struct timespec){.tv_nsec = 10 * NANOSECONDS_PER_MILLISECOND}, NULL);
    }
    unlinkat(jvm->directory, trigger, 0);
    free(trigger);
    return problem;
}

/* The answer is a status line, and then "return code: N" or the reason for a refusal. JDK 8
 * gives the bare number. */
static char *ask_to_load(int connection, const char *library, const char *request)
{
    const char *const words[] = {"1", "load", library, "true", request};
    for (size_t i = 0; i < COUNT_OF(words); i++)
        send(connection, words[i], strlen(words[i]) + 1, MSG_NOSIGNAL);
    char answer[1024] = "";
    if (recv(connection, answer, sizeof answer - 1, MSG_WAITALL) <= 0)
        return copy_string("it did not answer on its attach socket; is it another user's?");
    if (starts_with(answer, "0\nreturn code: 0") || strcmp(answer, "0\n0\n") == 0)
        return NULL;
    char *reason = strchr(answer, '\n') ? strchr(answer, '\n') + 1 : answer;
    for (char *letter = reason; *letter; letter++) {
        if (*letter == '\n')
            *letter = letter[1] ? ' ' : '\0';
    }
    return format_string("it refused %s: %s", library, reason);
}

char *hotspot_load_agent(pid_t pid, const char *library, const char *request)
{
    if (strlen(library) > LONGEST_ARGUMENT || strlen(request) > LONGEST_ARGUMENT)
        return copy_string("it takes no paths of more than 1024 bytes; choose a shorter one");
    struct roots roots = {0};
    struct jvm jvm = {.pid = pid};
    if (!root_of_process(&roots, pid, &jvm.root))
        return copy_string("it has ended, or is another user's");
    while (!has_signal_thread(pid) && process_nap_if_new(pid)) {
    }
    process_read_ids(pid, &jvm.ids);
    jvm.directory = path_open((struct rooted_path){jvm.root, "/tmp"}, O_PATH | O_DIRECTORY);
    int connection = connect_to(&jvm);
    char *problem = connection < 0 ? start_listener(&jvm, &connection) : NULL;
    if (!problem) {
        problem = ask_to_load(connection, library, request);
        close(connection);
    }
    close(jvm.directory);
    roots_free(&roots);
    return problem;
}
