#include "agent/alone/signals.h"

#include "agent/alone/alone.h"
#include "agent/sources/cpu/cpu_signal.h"
#include "agent/vm/hooks.h"
#include "os/peek.h"

#include <errno.h>
#include <stdatomic.h>
#include <sys/syscall.h>
#include <unistd.h>

typedef void (*simple_handler)(int);

static const int FAULTS[] = {SIGSEGV, SIGBUS};

static struct {
    atomic_bool is_on;
    struct sigaction wanted[COUNT_OF(FAULTS)]; /* By the program. */
    struct sigaction guard;
} signals;

static struct sigaction *wanted_for(int number) {
    return &signals.wanted[number == SIGBUS];
}

static void signals_on_fault(int number, siginfo_t *info, void *context) {
    struct sigaction wanted = *wanted_for(number);
    bool was_sent = info->si_code <= 0;
    if (wanted.sa_handler == SIG_IGN && was_sent)
        return;
    if (wanted.sa_handler == SIG_DFL || wanted.sa_handler == SIG_IGN) {
        /* A fault happens again when we return. */
        sigaction(number, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
        if (was_sent)
            syscall(SYS_tgkill, syscall(SYS_getpid), syscall(SYS_gettid), number);
        return;
    }
    if (wanted.sa_flags & SA_RESETHAND)
        wanted_for(number)->sa_handler = SIG_DFL;
    if (wanted.sa_flags & SA_SIGINFO)
        wanted.sa_sigaction(number, info, context);
    else
        wanted.sa_handler(number);
}

/* With the program's mask and flags, so that its handler runs as it would have. */
static void install(int number, void (*handler)(int, siginfo_t *, void *)) {
    struct sigaction action = *wanted_for(number);
    action.sa_sigaction = handler;
    action.sa_flags = (action.sa_flags & (SA_ONSTACK | SA_NODEFER | SA_RESTART)) | SA_SIGINFO;
    sigaction(number, &action, NULL);
}

void signals_guard(void) {
    for (size_t i = 0; i < COUNT_OF(FAULTS); i++) {
        sigaction(FAULTS[i], NULL, wanted_for(FAULTS[i]));
        install(FAULTS[i], signals_on_fault);
    }
    signals.is_on = true;
}

static bool is_ours(int number) {
    struct sigaction now;
    return sigaction(number, NULL, &now) == 0 &&
           (now.sa_sigaction == signals_on_fault || now.sa_sigaction == signals.guard.sa_sigaction);
}

bool signals_check(struct error *err) {
    return (is_ours(SIGSEGV) && is_ours(SIGBUS)) ||
           error_set(err, ERR_UNSUPPORTED,
                     "it put a handler of faults in front of the stack walker's, from a library's "
                     "constructor or by a bare system call");
}

void signals_give_back(void) {
    if (!atomic_exchange(&signals.is_on, false))
        return;
    for (size_t i = 0; i < COUNT_OF(FAULTS); i++) {
        if (is_ours(FAULTS[i]))
            sigaction(FAULTS[i], wanted_for(FAULTS[i]), NULL);
    }
    peek_forget_guard();
}

static bool is_kept(int number) {
    return (number == SIGSEGV || number == SIGBUS) && signals.is_on && alone_is_recording();
}

static void keep(int number, const struct sigaction *action, struct sigaction *before) {
    struct sigaction old = *wanted_for(number);
    if (action) {
        *wanted_for(number) = *action;
        install(number, signals.guard.sa_sigaction);
    }
    if (before)
        *before = old;
}

/* The sampler moves to another signal at its next tick. */
static bool is_taken_from_sampler(int number) {
    return alone_is_recording() && number == cpu_signal_number();
}

/* The sampler would take the signal again, and until then a timer's could end the process. */
static bool leaves_unhandled(simple_handler handler) {
    return handler == SIG_DFL || handler == SIG_IGN;
}

HOOK(int, sigaction, (int number, const struct sigaction *action, struct sigaction *before)) {
    if (is_kept(number)) {
        keep(number, action, before);
        return 0;
    }
    bool is_samplers = is_taken_from_sampler(number);
    if (is_samplers && action && leaves_unhandled(action->sa_handler))
        action = NULL;
    int result = real_sigaction(number, action, before);
    if (is_samplers && result == 0 && before)
        *before = (struct sigaction){.sa_handler = SIG_DFL};
    if (is_samplers && action)
        alone_await_tick();
    return result;
}

static simple_handler set_simply(simple_handler (*real)(int, simple_handler), int number,
                                 simple_handler handler, unsigned flags) {
    struct sigaction before;
    if (is_kept(number) && handler != SIG_ERR) {
        keep(number, &(struct sigaction){.sa_handler = handler, .sa_flags = (int)flags}, &before);
        return before.sa_handler;
    }
    bool is_samplers = is_taken_from_sampler(number);
    if (is_samplers && leaves_unhandled(handler))
        return SIG_DFL;
    simple_handler old = real(number, handler);
    if (is_samplers)
        alone_await_tick();
    return is_samplers && old != SIG_ERR ? SIG_DFL : old;
}

HOOK(simple_handler, signal, (int number, simple_handler handler)) {
    return set_simply(real_signal, number, handler, SA_RESTART);
}

/* What `signal` is for a program built as strict C against glibc. */
HOOK(simple_handler, sysv_signal, (int number, simple_handler handler)) {
    return set_simply(real_sysv_signal, number, handler, SA_RESETHAND | SA_NODEFER);
}

/* A program that names the sampler's signal by itself means it. */
static const sigset_t *sparing_sampler(int how, const sigset_t *set, sigset_t *copy) {
    bool blocks_all = set && how != SIG_UNBLOCK && sigismember(set, SIGURG) &&
                      sigismember(set, SIGSTKFLT) && sigismember(set, SIGPWR);
    int number = blocks_all && alone_is_recording() ? cpu_signal_number() : 0;
    if (!number)
        return set;
    *copy = *set;
    sigdelset(copy, number);
    return copy;
}

HOOK(int, pthread_sigmask, (int how, const sigset_t *set, sigset_t *before)) {
    sigset_t copy;
    return real_pthread_sigmask(how, sparing_sampler(how, set, &copy), before);
}

HOOK(int, sigprocmask, (int how, const sigset_t *set, sigset_t *before)) {
    sigset_t copy;
    return real_sigprocmask(how, sparing_sampler(how, set, &copy), before);
}

static struct imports hooks = {LIST(const struct import, HOOKED("sigaction", sigaction),
                                    HOOKED("signal", signal), HOOKED("__sysv_signal", sysv_signal),
                                    HOOKED("pthread_sigmask", pthread_sigmask),
                                    HOOKED("sigprocmask", sigprocmask))};

void signals_follow(void) {
    sigaction(SIGSEGV, NULL, &signals.guard);
    hooks_install(&hooks);
}
