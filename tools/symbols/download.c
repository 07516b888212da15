#include "tools/symbols/download.h"

#include "common/text.h"
#include "tools/base/files.h"
#include "tools/base/late_library.h"
#include "tools/base/memory.h"
#include "tools/base/progress.h"

#include <ctype.h>
#include <curl/curl.h>
#include <elfutils/debuginfod.h>
#include <errno.h>
#include <unistd.h>

#define LARGEST_FILE (UINT64_C(8) << 30)

/* Returns whether to give up. */
static bool note_progress(struct download *download, uint64_t received, uint64_t total)
{
    uint64_t now = clock_now(CLOCK_MONOTONIC);
    if (!download->received_at || received > download->received)
        download->received_at = now;
    download->received = received;
    if (total)
        progress_show("fetching %.1f of %.1f MB", (double)received / (1 << 20),
                      (double)total / (1 << 20));
    else
        progress_show("fetching, %.1f MB so far", (double)received / (1 << 20));
    download->has_stalled =
        now - download->received_at > download->timeout * NANOSECONDS_PER_SECOND;
    if (download->has_stalled)
        error_set(&download->problem, "timed out after %u s without an answer", download->timeout);
    else if (LARGER(received, total) > LARGEST_FILE)
        error_set(&download->problem, "the file is larger than 8 GB");
    return *download->problem.message;
}

/* A server that has begun to answer may do better with another file. */
static enum download_result failure(const struct download *download, bool is_unreachable)
{
    return is_unreachable || (download->has_stalled && !download->received) ? DOWNLOAD_UNANSWERED
                                                                            : DOWNLOAD_FAILED;
}

static int on_curl_progress(void *download, curl_off_t total, curl_off_t received,
                            curl_off_t to_send, curl_off_t sent)
{
    (void)to_send, (void)sent;
    return note_progress(download, (uint64_t)received, (uint64_t)total);
}

/* A key has the build id padded to twenty bytes, and the name in lower case. */
static char *symbol_store_url(void *library, CURL *handle, const struct download *download)
{
    bool is_binary = download->kind == CACHED_BINARY;
    char *name = copy_string(is_binary ? download->name : "_.debug");
    for (char *letter = name; *letter; letter++)
        *letter = (char)tolower((unsigned char)*letter);
    char *escaped = FUNCTION(library, curl_easy_escape)(handle, name, 0);
    char padded[41];
    snprintf(padded, sizeof padded, "%s%040d", download->build_id, 0);
    char *key =
        format_string("%s/elf-buildid-%s%s/%s", escaped, is_binary ? "" : "sym-", padded, escaped);
    char *url = path_join(download->server, key);
    FUNCTION(library, curl_free)(escaped);
    free(key);
    free(name);
    return url;
}

/* What that server answers to a key of the other kind. */
static bool is_refusal_of_debuginfod(FILE *answer)
{
    char start[32] = "";
    return fseek(answer, 0, SEEK_SET) == 0 && fgets(start, sizeof start, answer) &&
           starts_with(start, "webapi error");
}

static enum download_result transfer(void *library, CURL *handle, FILE *file,
                                     struct download *download)
{
    __typeof__(curl_easy_setopt) *set = FUNCTION(library, curl_easy_setopt);
    char *url = symbol_store_url(library, handle, download);
    set(handle, CURLOPT_URL, url);
    set(handle, CURLOPT_WRITEDATA, file);
    set(handle, CURLOPT_USERAGENT, "jitagent/" JITAGENT_VERSION);
    set(handle, CURLOPT_ACCEPT_ENCODING, "");
    set(handle, CURLOPT_FOLLOWLOCATION, 1L);
    set(handle, CURLOPT_MAXREDIRS, 10L);
    set(handle, CURLOPT_NOPROGRESS, 0L);
    set(handle, CURLOPT_XFERINFOFUNCTION, on_curl_progress);
    set(handle, CURLOPT_XFERINFODATA, download);
    CURLcode code = FUNCTION(library, curl_easy_perform)(handle);
    long status = 0;
    FUNCTION(library, curl_easy_getinfo)(handle, CURLINFO_RESPONSE_CODE, &status);
    free(url);
    if (code == CURLE_OK && status < 300)
        return DOWNLOAD_DONE;
    if (status == 404 || code == CURLE_FILE_COULDNT_READ_FILE ||
        (status == 503 && is_refusal_of_debuginfod(file)))
        return DOWNLOAD_ABSENT;
    if (status >= 300 && code == CURLE_OK)
        error_set(&download->problem, "HTTP status %ld", status);
    error_set(&download->problem, "%s", FUNCTION(library, curl_easy_strerror)(code));
    return failure(download, !status && code != CURLE_GOT_NOTHING && code != CURLE_RECV_ERROR);
}

enum download_result download_from_symbol_store(struct download *download)
{
    void *library = load_curl(&download->problem);
    if (!library)
        return DOWNLOAD_UNANSWERED;
    download->path = path_join(download->directory, "file");
    CURL *handle = FUNCTION(library, curl_easy_init)();
    FILE *file = fopen(download->path, "w+e");
    enum download_result result =
        handle && file ? transfer(library, handle, file, download) : DOWNLOAD_FAILED;
    if (!handle || !file || fclose(file) != 0) {
        error_set(&download->problem, "cannot write %s: %s", download->path, strerror(errno));
        result = DOWNLOAD_FAILED;
    }
    FUNCTION(library, curl_easy_cleanup)(handle);
    return result;
}

/* Until the answer begins, the library counts its rounds in place of bytes. */
static int on_debuginfod_progress(debuginfod_client *client, long received, long total)
{
    void *library = dlopen(DEBUGINFOD_SONAME, RTLD_NOW | RTLD_NOLOAD);
    bool is_answered = FUNCTION(library, debuginfod_get_url)(client) != NULL;
    struct download *download = FUNCTION(library, debuginfod_get_user_data)(client);
    dlclose(library);
    return note_progress(download, is_answered ? (uint64_t)LARGER(received, 0) : 0,
                         (uint64_t)LARGER(total, 0));
}

/* The library takes its settings only from the environment. Its own cache would keep a wrong file,
 * and take one server's "not found" for that of all. */
static void set_up_debuginfod(const struct download *download)
{
    setenv(DEBUGINFOD_URLS_ENV_VAR, download->server, true);
    setenv(DEBUGINFOD_CACHE_PATH_ENV_VAR, download->directory, true);
    setenv(DEBUGINFOD_TIMEOUT_ENV_VAR, "0", true);
    setenv("DEBUGINFOD_RETRY_LIMIT", "0", false);
}

enum download_result download_from_debuginfod(struct download *download)
{
    void *library = load_library(DEBUGINFOD_SONAME, "libdebuginfod1", &download->problem);
    if (!library)
        return DOWNLOAD_UNANSWERED;
    set_up_debuginfod(download);
    debuginfod_client *client = FUNCTION(library, debuginfod_begin)();
    if (!client)
        out_of_memory();
    FUNCTION(library, debuginfod_set_user_data)(client, download);
    FUNCTION(library, debuginfod_set_progressfn)(client, on_debuginfod_progress);
    int file = (download->kind == CACHED_BINARY ? FUNCTION(library, debuginfod_find_executable)
                                                : FUNCTION(library, debuginfod_find_debuginfo))(
        client, (const unsigned char *)download->build_id, 0, &download->path);
    FUNCTION(library, debuginfod_end)(client);
    if (file >= 0) {
        close(file);
        return DOWNLOAD_DONE;
    }
    if (file == -ENOENT && !download->received && !*download->problem.message)
        return DOWNLOAD_ABSENT;
    error_set(&download->problem, "%s", file == -ENOENT ? "the download was cut" : strerror(-file));
    return failure(download, file == -ECONNREFUSED || file == -EHOSTUNREACH);
}
