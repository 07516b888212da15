#include "agent/host/safe_copy.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

static bool copy_through_pipe(char *to, const char *from, size_t size)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC | O_NONBLOCK) != 0)
        return false;
    size_t done = 0;
    for (ssize_t count; done < size && (count = write(ends[1], from + done, size - done)) > 0 &&
                        read(ends[0], to + done, (size_t)count) == count;)
        done += (size_t)count;
    close(ends[0]);
    close(ends[1]);
    return done == size;
}

bool safe_copy(void *to, const void *from, size_t size)
{
    if (!size)
        return true;
    /* A seccomp filter may answer this uncommon call by ending the process. */
    if (prctl(PR_GET_SECCOMP) == 0) {
        struct iovec target = {to, size};
        struct iovec source = {(void *)from, size};
        long count =
            syscall(SYS_process_vm_readv, syscall(SYS_gettid), &target, 1L, &source, 1L, 0L);
        if (count >= 0 || errno == EFAULT)
            return count == (long)size;
    }
    return copy_through_pipe(to, from, size);
}
