#include "tools/symbols/fetch.h"

#include "tools/base/cleanup_guard.h"
#include "tools/base/files.h"
#include "tools/base/message.h"
#include "tools/base/progress.h"
#include "tools/space/checked_file.h"
#include "tools/symbols/download.h"

struct server {
    char *url;
    bool is_debuginfod; /* otherwise it may be of either kind */
    bool is_given_up;
};

struct fetcher {
    VECTOR(struct server) servers;
    unsigned timeout;
    struct scratch scratch;
    struct error *error;
    bool cannot_write;
    bool has_failure; /* a server's "not found" is none */
};

static void add_servers(struct fetcher *fetcher, const char *list, bool is_debuginfod)
{
    char *copy = copy_string(list ? list : "");
    for (char *rest = copy, *url; (url = strsep(&rest, ", \t\r\n"));) {
        if (strstr(url, "://"))
            vector_push(&fetcher->servers, (struct server){copy_string(url), is_debuginfod, false});
    }
    free(copy);
}

static void make_directories_for(char *path)
{
    for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        mkdir(path, 0700);
        *slash = '/';
    }
}

static bool check_and_keep(struct fetcher *fetcher, struct download *download)
{
    struct checked_file file;
    const char *problem =
        checked_file_open(&file, download->path, download->build_id, download->kind);
    if (problem) {
        error_set(&download->problem, "its file is refused: %s", problem);
    } else {
        char *target = symbol_cache_path(download->build_id, download->kind);
        make_directories_for(target);
        fetcher->cannot_write =
            !write_whole_file(target, file.mapping.data, file.mapping.size, fetcher->error);
        bool is_small = file.mapping.size < 1 << 20;
        if (!fetcher->cannot_write)
            inform("%s: fetched %s (%.1f %s) from %s", download->name,
                   download->kind == CACHED_BINARY ? "the file itself" : "symbols",
                   (double)file.mapping.size / (is_small ? 1 << 10 : 1 << 20),
                   is_small ? "KB" : "MB", download->server);
        free(target);
    }
    checked_file_close(&file);
    return !problem;
}

static enum download_result ask(struct fetcher *fetcher, struct server *server,
                                download_method *method, const struct missing_module *module,
                                enum cached_kind kind)
{
    char *directory = path_join(fetcher->scratch.path, "download");
    mkdir(directory, 0700);
    struct download download = {.server = server->url,
                                .name = module->name,
                                .build_id = module->build_id,
                                .kind = kind,
                                .directory = directory,
                                .timeout = fetcher->timeout};
    enum download_result result = method(&download);
    progress_end();
    if (result == DOWNLOAD_DONE && !check_and_keep(fetcher, &download))
        result = DOWNLOAD_FAILED;
    server->is_given_up = result == DOWNLOAD_UNANSWERED;
    remove_tree(directory, fetcher->error);
    if (result == DOWNLOAD_FAILED || result == DOWNLOAD_UNANSWERED) {
        fetcher->has_failure = true;
        warn("%s: %s: %s%s", module->name, server->url, download.problem.message,
             server->is_given_up ? "; this server is not asked again" : "");
    }
    free(download.path);
    free(directory);
    return result;
}

/* Nothing in its address tells which kind a server is. */
static bool ask_server(struct fetcher *fetcher, struct server *server,
                       const struct missing_module *module, enum cached_kind kind)
{
    enum download_result result = ask(fetcher, server, download_from_debuginfod, module, kind);
    if (result != DOWNLOAD_DONE && !server->is_debuginfod && !server->is_given_up)
        result = ask(fetcher, server, download_from_symbol_store, module, kind);
    return result == DOWNLOAD_DONE;
}

static bool fetch(struct fetcher *fetcher, const struct missing_module *module,
                  enum cached_kind kind)
{
    const char *what = kind == CACHED_BINARY ? "the file itself" : "symbols";
    struct checked_file file;
    if (checked_file_open_cached(&file, module->build_id, kind)) {
        checked_file_close(&file);
        inform("%s: found %s in the cache", module->name, what);
        return true;
    }
    vector_each (server, &fetcher->servers) {
        if (!server->is_given_up && ask_server(fetcher, server, module, kind))
            return !fetcher->cannot_write;
    }
    inform("%s: no server gave %s (build id %s)", module->name, what, module->build_id);
    return false;
}

bool fetch_symbols(const struct missing_symbols *missing, const struct fetch_options *options,
                   struct error *error)
{
    char *any_path = symbol_cache_path("0000", CACHED_SYMBOLS);
    if (!any_path)
        return error_set(error, "there is no place for the cache; set HOME or XDG_CACHE_HOME");
    free(any_path);
    struct fetcher fetcher = {.timeout = options->timeout, .error = error};
    add_servers(&fetcher, options->servers, false);
    add_servers(&fetcher, options->debuginfod, true);
    fetcher.cannot_write = !scratch_make(&fetcher.scratch, error);
    bool has_any = false;
    vector_each (module, &missing->modules) {
        char *path = symbol_cache_path(module->build_id, CACHED_SYMBOLS);
        bool has = path && !fetcher.cannot_write && fetch(&fetcher, module, CACHED_SYMBOLS);
        if (has && module->needs_binary)
            fetch(&fetcher, module, CACHED_BINARY);
        has_any |= has;
        free(path);
    }
    scratch_remove(&fetcher.scratch, error);
    vector_each (server, &fetcher.servers)
        free(server->url);
    vector_free(&fetcher.servers);
    return !fetcher.cannot_write &&
           (has_any || !fetcher.has_failure ||
            error_set(error, "no symbols were fetched, and a server failed"));
}
