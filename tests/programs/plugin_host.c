/* plugin_host LIBRARY FATE SECONDS: runs a plugin whose file is deleted or replaced by LIBRARY.new,
 * at once or, with a fate that ends in "-late", just before the end. With PLUGIN, it is the plugin.
 */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#ifdef PLUGIN
static volatile long sum;

__attribute__((noinline)) static void PLUGIN(void)
{
    for (long i = 0; i < 1000000; i++)
        sum += i;
}

void plugin_work(void);
void plugin_work(void)
{
    PLUGIN();
    sum++;
}
#else
static void meet_fate(const char *library, const char *fate)
{
    char other[4096];
    snprintf(other, sizeof other, "%s.new", library);
    if (fate[0] == 'd' ? unlink(library) : rename(other, library))
        exit(1);
}

int main(int count, char **arguments)
{
    if (count != 4)
        return 2;
    void (*work)(void) = (void (*)(void))dlsym(dlopen(arguments[1], RTLD_NOW), "plugin_work");
    int is_late = strstr(arguments[2], "-late") != NULL;
    if (!is_late)
        meet_fate(arguments[1], arguments[2]);
    puts("ready");
    fflush(stdout);
    for (double end = strtod(arguments[3], NULL) * CLOCKS_PER_SEC; (double)clock() < end;)
        work();
    if (is_late)
        meet_fate(arguments[1], arguments[2]);
    return 0;
}
#endif
