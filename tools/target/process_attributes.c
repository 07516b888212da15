#include "tools/target/process_attributes.h"

#include "common/procfs.h"
#include "common/runtimes.h"
#include "tools/base/scan.h"
#include "tools/target/running_process.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <stdio.h>
#include <unistd.h>

#define NAMESPACE_FILE "/var/run/secrets/kubernetes.io/serviceaccount/namespace"

enum {
    CONTAINER_ID_LENGTH = 64
};

static char *entry_of(const struct launcher *launcher, char *const command[])
{
    for (size_t i = 1; command[i]; i++) {
        const char *name = base_name(command[i]);
        const char *suffix = strrchr(name, '.');
        if (*command[i] == '-' || !suffix || suffix == name ||
            (launcher->flag && strcmp(command[i - 1], launcher->flag) != 0))
            continue;
        for (size_t j = 0; j < COUNT_OF(launcher->suffixes) && launcher->suffixes[j]; j++) {
            if (strcmp(suffix, launcher->suffixes[j]) == 0)
                return format_string("%.*s", (int)(suffix - name), name);
        }
    }
    return NULL;
}

char *service_of_command(char *const command[])
{
    if (!command[0] || !*command[0])
        return NULL;
    const char *program = base_name(command[0]);
    for (size_t i = 0; i < runtime_count; i++) {
        const struct launcher *launcher = &runtimes[i].launcher;
        char *entry = launcher->program && fnmatch(launcher->program, program, 0) == 0
                          ? entry_of(launcher, command)
                          : NULL;
        if (entry)
            return entry;
    }
    /* A daemon may write its state over its arguments, as in "postgres: user db idle". */
    char *title = copy_string(command[0]);
    char *state = strstr(title, ": ");
    if (state)
        *state = '\0';
    char *name = copy_string(base_name(title));
    free(title);
    return name;
}

/* Container engines put a container's id into the paths of its cgroup and of its files. Where
 * containers are nested, as in a cluster whose nodes are containers, the innermost comes last. */
static bool find_container(struct attributes *attributes, const char *path, const char *before,
                           const char *after)
{
    FILE *file = fopen(path, "re");
    char *line = NULL;
    bool is_found = false;
    for (size_t capacity = 0; file && !is_found && getline(&line, &capacity, file) > 0;) {
        for (char *at = strstr(line, before); at && *at; at++) {
            size_t length = strspn(at, "0123456789abcdef");
            if (length == CONTAINER_ID_LENGTH && strstr(at + length, after)) {
                char id[CONTAINER_ID_LENGTH + 1] = "";
                attributes_set(attributes, ATTRIBUTE_CONTAINER, memcpy(id, at, length));
                is_found = true;
            }
            at += length ? length - 1 : 0;
        }
    }
    free(line);
    if (file)
        fclose(file);
    return is_found;
}

static void add_variable(struct attributes *attributes, const char *key, pid_t pid,
                         const char *name)
{
    char *value = process_variable(pid, name);
    attributes_set(attributes, key, value);
    free(value);
}

static void add_namespace(struct attributes *attributes, const struct root *root)
{
    char name[256] = "";
    int file = path_open((struct rooted_path){root, NAMESPACE_FILE}, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return;
    /* The process chooses what the path leads to, so only a valid name is believed. */
    if (read(file, name, sizeof name - 1) > 0 && strlen(trim_line(name, false)) < 64 &&
        !name[strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789-")])
        attributes_set(attributes, ATTRIBUTE_NAMESPACE, name);
    close(file);
}

void process_add_surroundings(struct attributes *attributes, pid_t pid, const struct root *root)
{
    /* From inside a cgroup namespace, the cgroup has no name. */
    if (!find_container(attributes, PROCESS_PATH(pid, "cgroup"), "", ""))
        find_container(attributes, PROCESS_PATH(pid, "mountinfo"), "containers/",
                       "/hostname /etc/hostname ");
    char *cluster = process_variable(pid, "KUBERNETES_SERVICE_HOST");
    if (cluster) {
        add_variable(attributes, ATTRIBUTE_POD, pid, "HOSTNAME");
        add_variable(attributes, ATTRIBUTE_POD, pid, "POD_NAME");
        add_namespace(attributes, root);
        add_variable(attributes, ATTRIBUTE_NAMESPACE, pid, "POD_NAMESPACE");
    }
    free(cluster);
}

void process_add_stated(struct attributes *attributes, pid_t pid)
{
    char *list = process_variable(pid, "OTEL_RESOURCE_ATTRIBUTES");
    attributes_parse(attributes, list);
    free(list);
    add_variable(attributes, ATTRIBUTE_SERVICE, pid, "OTEL_SERVICE_NAME");
}
