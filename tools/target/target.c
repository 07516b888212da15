#include "tools/target/target.h"

#include "common/procfs.h"
#include "tools/base/hash.h"
#include "tools/base/message.h"
#include "tools/target/running_process.h"

#include <sys/resource.h>

pid_t target_process_of(pid_t id)
{
    struct process_ids ids;
    if (!id || !process_read_ids(id, &ids) || ids.process == id)
        return id;
    inform("%d is a thread; taking all of process %d", id, ids.process);
    return ids.process;
}

bool target_each_further_thread(struct target target, thread_handler *handler, void *context)
{
    const int most_rounds = target.kind == TARGET_PROCESS ? 8 : 0;
    struct word_map known = {0};
    word_map_put(&known, (uint64_t)target.pid, true);
    bool is_whole = true;
    size_t count = 0;
    for (int round = 0; is_whole && count < known.count && round < most_rounds; round++) {
        struct thread_ids threads = {0};
        count = known.count;
        process_list_threads(target.pid, &threads);
        for (size_t i = 0; is_whole && i < threads.all.count; i++) {
            pid_t tid = threads.all.items[i];
            is_whole = word_map_get(&known, (uint64_t)tid) || handler(context, tid);
            word_map_put(&known, (uint64_t)tid, true);
        }
        vector_free(&threads.all);
    }
    word_map_free(&known);
    return is_whole;
}

void allow_many_descriptors(void)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){limit.rlim_max, limit.rlim_max});
}

long kernel_setting(const char *path)
{
    char value[32];
    return procfs_read(path, value, sizeof value) ? strtol(value, NULL, 10) : 0;
}
