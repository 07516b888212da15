#include "tools/record/attach/dotnet/missing_socket.h"

#include "common/procfs.h"
#include "common/text.h"
#include "tools/base/files.h"
#include "tools/base/roots.h"
#include "tools/target/running_process.h"

char *setting_that_is_off(pid_t pid, const char *name)
{
    static const char *const prefixes[] = {"DOTNET_", "COMPlus_"};
    char *setting = NULL;
    bool is_set = false;
    for (size_t i = 0; i < COUNT_OF(prefixes) && !is_set; i++) {
        char *variable = format_string("%s%s", prefixes[i], name);
        char *value = process_variable(pid, variable);
        is_set = value != NULL;
        if (value && strcmp(value, "0") == 0)
            setting = format_string("%s=0", variable);
        free(value);
        free(variable);
    }
    return setting;
}

/* The kernel lists a socket by the name that it was bound to, whatever became of the file. */
static bool was_bound(pid_t pid, const char *path)
{
    FILE *sockets = fopen(PROCESS_PATH(pid, "net/unix"), "re");
    bool is_listed = false;
    for (char line[512]; sockets && !is_listed && fgets(line, sizeof line, sockets);) {
        line[strcspn(line, "\n")] = '\0';
        is_listed = ends_with(line, path);
    }
    if (sockets)
        fclose(sockets);
    return is_listed;
}

static bool sees_directory(pid_t pid, const char *directory)
{
    struct roots roots = {0};
    const struct root *root = NULL;
    root_of_process(&roots, pid, &root);
    struct stat status;
    bool is_there =
        path_status((struct rooted_path){root, directory}, &status) && S_ISDIR(status.st_mode);
    roots_free(&roots);
    return is_there;
}

static char *explain_by_place(pid_t pid, const char *path)
{
    if (!ends_with(path, "-socket"))
        return copy_string("its TMPDIR is too long for the name of a socket; start it again with a "
                           "shorter one");
    if (was_bound(pid, path))
        return copy_string(
            "it made the socket, and the file has been removed since; start it again "
            "with a TMPDIR that nothing cleans");
    char *directory = path_directory(path);
    char *problem =
        sees_directory(pid, directory)
            ? format_string(
                  "no cause can be seen; check that it could write to %s when it started, "
                  "and that its runtimeconfig.json does not turn diagnostics off",
                  directory)
            : format_string("there is no directory %s; start it again with a TMPDIR that exists",
                            directory);
    free(directory);
    return problem;
}

char *explain_missing_socket(pid_t pid, const char *path)
{
    char *setting = setting_that_is_off(pid, "EnableDiagnostics");
    if (!setting)
        setting = setting_that_is_off(pid, "EnableDiagnostics_IPC");
    char *problem =
        setting ? format_string("it was started with %s; start it again without that", setting)
                : explain_by_place(pid, path);
    free(setting);
    return problem;
}
