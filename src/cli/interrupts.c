#include "cli/interrupts.h"

#include <sys/signalfd.h>
#include <unistd.h>

bool interrupts_catch(struct interrupts *interrupts, const int *more, struct error *err) {
    sigset_t caught;
    sigemptyset(&caught);
    sigaddset(&caught, SIGINT);
    sigaddset(&caught, SIGTERM);
    /* Under nohup it stays ignored. Blocking it would let it through. */
    struct sigaction hang_up;
    if (sigaction(SIGHUP, NULL, &hang_up) != 0 || hang_up.sa_handler != SIG_IGN)
        sigaddset(&caught, SIGHUP);
    for (; more && *more; more++)
        sigaddset(&caught, *more);
    interrupts->fd = signalfd(-1, &caught, SFD_CLOEXEC | SFD_NONBLOCK);
    if (interrupts->fd < 0)
        return error_errno(err, "cannot wait for signals");
    sigaddset(&caught, SIGPIPE);
    sigaddset(&caught, SIGXFSZ);
    sigprocmask(SIG_BLOCK, &caught, &interrupts->mask_before);
    return true;
}

bool interrupts_take(const struct interrupts *interrupts, struct interrupt *interrupt) {
    struct signalfd_siginfo info;
    if (read(interrupts->fd, &info, sizeof info) != sizeof info)
        return false;
    interrupt->number = (int)info.ssi_signo;
    /* The kernel's SIGHUP, unlike a key's signal, may go to the session's leader alone. */
    interrupt->is_from_terminal = info.ssi_code == SI_KERNEL && info.ssi_signo != SIGHUP;
    return true;
}
