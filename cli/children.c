#include "cli/children.h"

#include "skein/units.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    STOP_MICROSECONDS = 15 * 1000 * 1000,
    SETTLED_MICROSECONDS = 10 * 1000 * 1000,
    MOST_EARLY_ENDS = 5,
    CANNOT_EXECUTE = 127
};

typedef struct {
    const char *name;
    pid_t id; /* 0 once it has been waited for */
    char *const *words;
    uint64_t started;
    unsigned early_ends; /* in a row */
} child_process;

struct sk_children {
    sk_arena *arena;
    SK_LIST(child_process) list;
    bool revives;
    int signals;
    sigset_t original_mask;
    char program[PATH_MAX];
};

sk_children *sk_children_create(sk_error *error) {
    sk_arena *arena = sk_arena_create();
    sk_children *children = SK_NEW(arena, sk_children);
    children->arena = arena;
    sigset_t mask;
    sigemptyset(&mask);
    static const int watched[] = {SIGINT, SIGTERM, SIGHUP, SIGCHLD};
    for (size_t i = 0; i < SK_COUNT(watched); i++) {
        struct sigaction inherited;
        sigaction(watched[i], NULL, &inherited);
        /* A blocked signal is queued even if it is ignored, which would undo nohup. */
        if (watched[i] != SIGHUP || inherited.sa_handler != SIG_IGN)
            sigaddset(&mask, watched[i]);
    }
    signal(SIGCHLD, SIG_DFL);
    sigprocmask(SIG_BLOCK, &mask, &children->original_mask);
    if (readlink("/proc/self/exe", children->program, sizeof children->program - 1) < 0 ||
        (children->signals = signalfd(-1, &mask, SFD_CLOEXEC | SFD_NONBLOCK)) < 0) {
        sk_fail_system(error, "cannot prepare to start child processes");
        sk_arena_destroy(arena);
        return NULL;
    }
    return children;
}

static _Noreturn void become_child(const sk_children *children, pid_t parent, char *const *arguments,
                                   int descriptor) {
    /* Its own group keeps the terminal's Ctrl-C from it, so that the query is cancelled before it stops. */
    setpgid(0, 0);
    signal(SIGTTOU, SIG_IGN);
    signal(SIGTERM, SIG_DFL);
    sigprocmask(SIG_SETMASK, &children->original_mask, NULL);
    /* The parent may have died before the request took effect. */
    if (prctl(PR_SET_PDEATHSIG, SIGTERM) == 0 && getppid() == parent &&
        (descriptor < 0 || fcntl(descriptor, F_SETFD, 0) == 0))
        execv(children->program, arguments);
    _exit(CANNOT_EXECUTE);
}

static bool launch(const sk_children *children, child_process *child, int descriptor, sk_error *error) {
    pid_t parent = getpid();
    pid_t id = fork();
    if (id < 0)
        return sk_fail_system(error, "cannot start %s", child->name);
    if (id == 0)
        become_child(children, parent, child->words, descriptor);
    child->id = id;
    child->started = sk_monotonic_microseconds();
    return true;
}

bool sk_children_start(sk_children *children, const char *name, sk_texts arguments, int descriptor,
                       sk_error *error) {
    char **words = SK_NEW_ARRAY(children->arena, char *, arguments.count + 2);
    words[0] = children->program;
    memcpy(words + 1, arguments.items, arguments.count * sizeof *words);
    SK_PUSH(children->arena, children->list, (child_process){name, 0, words});
    return launch(children, &children->list.items[children->list.count - 1], descriptor, error);
}

void sk_children_revive(sk_children *children) {
    children->revives = true;
}

/* Returns whether the child has ended, and then says how in the error. */
static bool reap(child_process *child, int flags, sk_error *error) {
    int status;
    if (!child->id || waitpid(child->id, &status, flags) != child->id)
        return false;
    child->id = 0;
    if (WIFSIGNALED(status))
        sk_fail(error, SK_STATE_INTERNAL, "%s was ended by a signal: %s", child->name,
                strsignal(WTERMSIG(status)));
    else
        sk_fail(error, SK_STATE_INTERNAL, "%s stopped with status %d", child->name, WEXITSTATUS(status));
    return true;
}

/* One that keeps ending soon after its start would only do so again. */
static bool revive(const sk_children *children, child_process *child, sk_error *error) {
    bool ended_early = sk_monotonic_microseconds() - child->started < SETTLED_MICROSECONDS;
    child->early_ends = ended_early ? child->early_ends + 1 : 0;
    if (!children->revives || child == children->list.items || child->early_ends > MOST_EARLY_ENDS)
        return false;
    fprintf(stderr, "skein: %s; starting it again\n", error->message);
    return launch(children, child, -1, error);
}

static bool reap_any(sk_children *children, sk_error *error) {
    SK_EACH (child, children->list) {
        if (reap(child, WNOHANG, error) && !revive(children, child, error))
            return true;
    }
    return false;
}

sk_wake sk_children_wait(sk_children *children, int descriptor, int milliseconds, sk_error *error) {
    for (;;) {
        struct pollfd watched[] = {{children->signals, POLLIN, 0}, {descriptor, POLLIN, 0}};
        if (poll(watched, SK_COUNT(watched), milliseconds) == 0)
            return SK_WAKE_TIMEOUT;
        struct signalfd_siginfo received;
        if (watched[0].revents && read(children->signals, &received, sizeof received) > 0) {
            if (received.ssi_signo != SIGCHLD) {
                sk_fail(error, SK_STATE_CANCELLED, "interrupted");
                return SK_WAKE_INTERRUPTED;
            }
            if (reap_any(children, error))
                return SK_WAKE_CHILD_ENDED;
        }
        if (watched[1].revents)
            return SK_WAKE_READABLE;
    }
}

static void stop_together(sk_children *children, child_process *first, size_t count) {
    uint64_t deadline = sk_monotonic_microseconds() + STOP_MICROSECONDS;
    for (child_process *child = first; child < first + count; child++) {
        if (child->id) {
            kill(child->id, SIGTERM);
            kill(child->id, SIGCONT);
        }
    }
    sk_error ignored;
    for (child_process *child = first; child < first + count; child++) {
        while (child->id && !reap(child, WNOHANG, &ignored)) {
            uint64_t now = sk_monotonic_microseconds();
            int patience = now < deadline ? (int)((deadline - now) / 1000) : 0;
            sk_wake wake = sk_children_wait(children, -1, patience, &ignored);
            if (child->id && wake != SK_WAKE_CHILD_ENDED) {
                kill(child->id, SIGKILL);
                reap(child, 0, &ignored);
            }
        }
    }
}

void sk_children_destroy(sk_children *children) {
    children->revives = false;
    if (children->list.count) {
        stop_together(children, children->list.items + 1, children->list.count - 1);
        stop_together(children, children->list.items, 1);
    }
    close(children->signals);
    sk_arena_destroy(children->arena);
}
