/* --interpreted-frames-native-stack gives each interpreted function an entry of its own, and so a
 * name in stacks. But V8 refuses snapshots and cached bytecode that were made under other flags,
 * and some programs ship nothing else. So it is set only for a user who wants details, and not
 * where such a program can be recognised. */
#include "node-plugin/flags.h"

#include "agent/include/jitagent.h"
#include "common/text.h"
#include "node-plugin/v8.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* Node reads - and _ alike. */
static bool names_snapshot(const char *options)
{
    static const char *const names[] = {"snapshot-blob",  "snapshot_blob", "build-snapshot",
                                        "build_snapshot", "sea-config",    "sea_config",
                                        "build-sea"};
    for (size_t i = 0; options && i < sizeof names / sizeof *names; i++) {
        if (strstr(options, names[i]))
            return true;
    }
    return false;
}

static bool uses_snapshot(void)
{
    FILE *arguments = fopen("/proc/self/cmdline", "re");
    bool uses_it = !arguments || names_snapshot(getenv("NODE_OPTIONS"));
    char *word = NULL;
    for (size_t size = 0; !uses_it && getdelim(&word, &size, '\0', arguments) > 0;)
        uses_it = word[0] == '-' && names_snapshot(word);
    free(word);
    if (arguments)
        fclose(arguments);
    return uses_it;
}

/* A single executable application, or one made by a packager, has a name of its own. */
static bool is_plain_node(void)
{
    char path[PATH_MAX] = "";
    return readlink("/proc/self/exe", path, sizeof path - 1) > 0 &&
           (strcmp(base_name(path), "node") == 0 || strcmp(base_name(path), "nodejs") == 0);
}

void flags_set(void)
{
    if (jitagent_wishes() & JITAGENT_WANTS_OFFSETS && is_plain_node() && !uses_snapshot())
        v8.set_flags("--interpreted-frames-native-stack");
}
