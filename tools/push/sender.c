#include "tools/push/sender.h"

#include "tools/base/message.h"
#include "tools/base/progress.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    FLUSH_MILLISECONDS = 4000
};

/* Until `time`, or without end for 0. False once the recorder has finished. */
static bool wait_for_recorder(int channel, uint64_t time)
{
    uint64_t now = clock_now(CLOCK_MONOTONIC);
    int timeout = !time        ? -1
                  : time > now ? (int)((time - now) / NANOSECONDS_PER_MILLISECOND) + 1
                               : 0;
    char calls[64];
    return poll(&(struct pollfd){channel, POLLIN, 0}, 1, timeout) <= 0 ||
           recv(channel, calls, sizeof calls, 0) > 0;
}

/* Our own backoff starts afresh, but the store's wish for a pause holds. */
static void flush(struct delivery *delivery)
{
    uint64_t deadline =
        clock_now(CLOCK_MONOTONIC) + FLUSH_MILLISECONDS / 2 * NANOSECONDS_PER_MILLISECOND;
    delivery->failures = 0;
    for (uint64_t next = LARGER(delivery->paused_until, 1); next && next < deadline;) {
        struct timespec time = {(time_t)(next / NANOSECONDS_PER_SECOND),
                                (long)(next % NANOSECONDS_PER_SECOND)};
        clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &time, NULL);
        next = deliver(delivery);
    }
}

static void serve(struct delivery *delivery, int channel)
{
    for (uint64_t next = 1; !delivery->is_stuck && wait_for_recorder(channel, next);) {
        if (next <= clock_now(CLOCK_MONOTONIC))
            next = deliver(delivery);
    }
    if (!delivery->is_stuck)
        flush(delivery);
}

static void end_with_parent(pid_t parent, const char *name)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    prctl(PR_SET_NAME, name);
    if (getppid() != parent)
        _exit(0);
}

/* False if the child ended before its work was done. */
static bool serve_in_child(struct delivery *delivery, int channel, struct error *error)
{
    pid_t keeper = getpid();
    pid_t child = fork();
    if (child == 0) {
        end_with_parent(keeper, "jitagent-push");
        serve(delivery, channel);
        _exit(0);
    }
    int status = 0;
    if (child < 0 || waitpid(child, &status, 0) != child)
        return error_set(error, "cannot start the sender: %s", strerror(errno));
    if (WIFSIGNALED(status))
        return error_set(error, "the sender has died: %s", strsignal(WTERMSIG(status)));
    return !status || error_set(error, "the sender has ended with status %d", WEXITSTATUS(status));
}

/* The keeper touches neither the spool nor the network, so it outlives a crash in either. Each
 * start takes a call from the recorder, so a sender that always dies does so once in a window. */
static void keep_serving(struct delivery *delivery, int channel)
{
    signal(SIGCHLD, SIG_DFL); /* ignored, it would take the child's status from us */
    for (bool is_recording = true; is_recording;) {
        struct error error = {0};
        is_recording = wait_for_recorder(channel, 0);
        if (serve_in_child(delivery, channel, &error))
            return;
        warn("%s%s", error.message, is_recording ? "; another starts with the next window" : "");
    }
}

/* Ctrl-C and a service manager signal us too, but the last window is still to come. */
static _Noreturn void run(struct delivery *delivery, const struct destination *destination,
                          int channel, pid_t recorder)
{
    static const int ignored[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGPIPE};
    for (size_t i = 0; i < COUNT_OF(ignored); i++)
        signal(ignored[i], SIG_IGN);
    end_with_parent(recorder, "jitagent-keeper");
    progress_forbid();
    struct error error = {0};
    struct credentials credentials = {0};
    bool is_ready = credentials_read(&credentials, destination, &error) &&
                    client_open(&delivery->client, destination, &error);
    credentials_free(&credentials);
    send(channel, error.message, strlen(error.message) + 1, 0);
    if (is_ready)
        keep_serving(delivery, channel);
    _exit(0);
}

bool sender_start(struct sender *sender, const struct destination *destination, const char *spool,
                  struct tally *tally, struct error *error)
{
    int ends[2];
    pid_t recorder = getpid();
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
        return error_set(error, "cannot start the sender: %s", strerror(errno));
    *sender = (struct sender){fork(), ends[0]};
    if (sender->pid == 0) {
        close(ends[0]);
        run(&(struct delivery){.spool = spool, .tally = tally}, destination, ends[1], recorder);
    }
    char problem[sizeof error->message];
    snprintf(problem, sizeof problem, "cannot start the sender: %s",
             sender->pid < 0 ? strerror(errno) : "it has ended");
    close(ends[1]);
    recv(sender->channel, problem, sizeof problem, 0);
    if (*problem)
        sender_stop(sender, false);
    return !*problem || error_set(error, "%s", problem);
}

bool sender_wake(const struct sender *sender)
{
    return send(sender->channel, "", 1, MSG_DONTWAIT | MSG_NOSIGNAL) == 1 || errno == EAGAIN;
}

/* Its end of the channel closes when it ends. */
void sender_stop(struct sender *sender, bool flushes)
{
    if (flushes)
        shutdown(sender->channel, SHUT_WR);
    struct pollfd ending = {sender->channel, POLLIN, 0};
    if (sender->pid > 0 && poll(&ending, 1, flushes ? FLUSH_MILLISECONDS : 0) <= 0)
        kill(sender->pid, SIGKILL);
    if (sender->pid > 0)
        waitpid(sender->pid, NULL, 0);
    close(sender->channel);
}
