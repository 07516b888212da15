/* The functions that this library stands in front of. They are looked up early, because some are
 * called where the loader must not run, as after a vfork. */
#ifndef AGENT_TIMER_NEXT_H
#define AGENT_TIMER_NEXT_H

#include <pthread.h>
#include <signal.h>

struct next_functions {
    int (*pthread_create)(pthread_t *, const pthread_attr_t *, void *(*)(void *), void *);
    int (*thrd_create)(pthread_t *, int (*)(void *), void *);
    int (*pthread_cancel)(pthread_t);
    int (*sigaction)(int, const struct sigaction *, struct sigaction *);
    int (*sigprocmask)(int, const sigset_t *, sigset_t *);
    int (*pthread_sigmask)(int, const sigset_t *, sigset_t *);
    int (*dlclose)(void *);
    int (*execve)(const char *, char *const[], char *const[]);
    int (*execv)(const char *, char *const[]);
    int (*execvp)(const char *, char *const[]);
    int (*execvpe)(const char *, char *const[], char *const[]);
    int (*fexecve)(int, char *const[], char *const[]);
    void (*exit_at_once)(int);
    long (*syscall)(long, ...);
};

const struct next_functions *next(void);

/* NULL before the first `next`. For what an allocator may call, since the lookup allocates. */
const struct next_functions *next_if_found(void);

/* The kernel's own, past every definition in this library. */
int raw_sigaltstack(const stack_t *stack, stack_t *old);

#endif
