#include "agent/timer_signal.h"

#include "agent/next.h"

enum {
    TIMER_SIGNAL = SIGURG
};

static void (*tick_handler)(const ucontext_t *context);
static struct sigaction program_action;

static bool program_has_handler(void)
{
    return program_action.sa_handler != SIG_DFL && program_action.sa_handler != SIG_IGN;
}

static void run_program_handler(siginfo_t *info, ucontext_t *context)
{
    struct sigaction action = program_action;
    if ((unsigned)action.sa_flags & SA_RESETHAND)
        program_action.sa_handler = SIG_DFL;

    /* Of the mask in a context, only the kernel's signals are really there. */
    sigset_t mask = action.sa_mask;
    for (int number = 1; number < _NSIG; number++) {
        if (sigismember(&context->uc_sigmask, number) == 1)
            sigaddset(&mask, number);
    }
    if (!(action.sa_flags & SA_NODEFER))
        sigaddset(&mask, TIMER_SIGNAL);
    next.pthread_sigmask(SIG_SETMASK, &mask, NULL);

    if (action.sa_flags & SA_SIGINFO)
        action.sa_sigaction(TIMER_SIGNAL, info, context);
    else
        action.sa_handler(TIMER_SIGNAL);
}

static void on_signal(__attribute__((unused)) int number, siginfo_t *info, void *context)
{
    if (info->si_code == SI_TIMER && info->si_value.sival_ptr == &program_action) {
        KEEP_ERRNO;
        tick_handler(context);
    } else if (program_has_handler()) {
        run_program_handler(info, context);
    }
}

/* Our own signals never interrupt a call, so whether calls restart is the program's choice. */
static int install(void)
{
    int restart = program_has_handler() ? program_action.sa_flags & SA_RESTART : SA_RESTART;
    struct sigaction ours = {.sa_sigaction = on_signal,
                             .sa_flags = SA_SIGINFO | SA_ONSTACK | restart};
    sigfillset(&ours.sa_mask);
    return next.sigaction(TIMER_SIGNAL, &ours, NULL);
}

bool timer_signal_take(void (*on_tick)(const ucontext_t *context))
{
    tick_handler = on_tick;
    return next.sigaction(TIMER_SIGNAL, NULL, &program_action) == 0 && install() == 0;
}

struct sigevent timer_signal_notice(uint32_t tid)
{
    struct sigevent notice = {
        .sigev_notify = SIGEV_THREAD_ID,
        .sigev_signo = TIMER_SIGNAL,
        .sigev_value.sival_ptr = &program_action,
    };
    notice._sigev_un._tid = (pid_t)tid;
    return notice;
}

void timer_signal_unblock(void)
{
    if (program_has_handler())
        return;
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, TIMER_SIGNAL);
    next.pthread_sigmask(SIG_UNBLOCK, &set, NULL);
}

static bool is_shared(int number)
{
    next_resolve();
    return tick_handler && number == TIMER_SIGNAL;
}

HOOK int sigaction(int number, const struct sigaction *action, struct sigaction *previous)
{
    if (!is_shared(number))
        return next.sigaction(number, action, previous);
    struct sigaction before = program_action;
    if (action)
        program_action = *action;
    if (previous)
        *previous = before;
    return install();
}

static SignalHandler set_handler(SignalHandler handler, unsigned flags)
{
    struct sigaction action = {.sa_handler = handler, .sa_flags = (int)flags}, previous;
    return sigaction(TIMER_SIGNAL, &action, &previous) == 0 ? previous.sa_handler : SIG_ERR;
}

HOOK SignalHandler signal(int number, SignalHandler handler)
{
    return is_shared(number) ? set_handler(handler, SA_RESTART) : next.signal(number, handler);
}

/* What signal() means in a program compiled for strict ISO C. */
HOOK SignalHandler __sysv_signal(int number, SignalHandler handler)
{
    return is_shared(number) ? set_handler(handler, SA_RESETHAND | SA_NODEFER)
                             : next.sysv_signal(number, handler);
}

/* Servers block every signal in their workers, which would hide them from us. Leaving out one that
 * has no handler changes nothing for them. */
static const sigset_t *spare_ours(int how, const sigset_t *set, sigset_t *copy)
{
    if (!is_shared(TIMER_SIGNAL) || !set || how == SIG_UNBLOCK || program_has_handler())
        return set;
    *copy = *set;
    sigdelset(copy, TIMER_SIGNAL);
    return copy;
}

HOOK int sigprocmask(int how, const sigset_t *set, sigset_t *previous)
{
    sigset_t copy;
    set = spare_ours(how, set, &copy);
    return next.sigprocmask(how, set, previous);
}

HOOK int pthread_sigmask(int how, const sigset_t *set, sigset_t *previous)
{
    sigset_t copy;
    set = spare_ours(how, set, &copy);
    return next.pthread_sigmask(how, set, previous);
}
