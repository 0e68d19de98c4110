/* A program that is no JVM. Its first argument names what it does. Whatever burns CPU time prints
 * "cpu FUNCTION NANOSECONDS" by its thread's own clock. */
#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <jni.h>
#include <pthread.h>
#include <sched.h>
#include <setjmp.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <ucontext.h>
#include <unistd.h>

#define NAMED __attribute__((noinline, noclone))

static volatile uint64_t sink;
static char **words;

static int64_t now_ns(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec * 1000000000 + now.tv_nsec;
}

static inline __attribute__((always_inline)) void burn(const char *name, int64_t millis) {
    int64_t start_ns = now_ns(CLOCK_THREAD_CPUTIME_ID);
    int64_t used_ns = 0;
    for (; used_ns < millis * 1000000; used_ns = now_ns(CLOCK_THREAD_CPUTIME_ID) - start_ns) {
        for (int i = 0; i < 50000; i++)
            sink = sink * 31 + 1;
    }
    dprintf(STDOUT_FILENO, "cpu %s %lld\n", name, (long long)used_ns);
}

#define BURNER(name, millis)                                                                       \
    NAMED static void *name(void *unused) {                                                        \
        burn(#name, millis);                                                                       \
        return unused;                                                                             \
    }

BURNER(in_main, 300)
BURNER(in_thread, 200)
BURNER(in_deaf_thread, 150)
BURNER(in_fork, 250)
BURNER(in_fork_of_fork, 100)
BURNER(before_exec, 120)
BURNER(after_exec, 180)
BURNER(in_spawned, 140)
BURNER(briefly, 100)

static void in_child(void (*work)(void)) {
    pid_t child = fork();
    if (child == 0) {
        work();
        _exit(0);
    }
    int status;
    if (waitpid(child, &status, 0) != child || status != 0)
        exit(99);
}

static void forked_twice(void) {
    in_fork_of_fork(NULL);
}

static void forked(void) {
    pthread_t thread;
    pthread_create(&thread, NULL, in_fork, NULL);
    pthread_join(thread, NULL);
    in_child(forked_twice);
}

static void replaced(void) {
    before_exec(NULL);
    execl("/no/such/program", "none", NULL);
    execlp(words[0], words[0], "execed", NULL);
}

/* With a small stack for signals, as each of Rust's threads has. */
static void execed(void) {
    static char stack[12 << 10];
    sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL);
    after_exec(NULL);
}

static void spawned(void) {
    in_spawned(NULL);
}

static void family(void) {
    in_child(forked);
    in_child(replaced);
}

static void shares(void) {
    pthread_t threads[2];
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_create(&threads[0], NULL, in_thread, NULL);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    pthread_create(&threads[1], NULL, in_deaf_thread, NULL);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    family();
    char command[4096];
    snprintf(command, sizeof command, "%s spawned", words[0]);
    sink = (uint64_t)system(command);
    in_main(NULL);
    pthread_join(threads[0], NULL);
    pthread_join(threads[1], NULL);
    exit(7);
}

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

NAMED static void *want_lock(void *unused) {
    int64_t start_ns = now_ns(CLOCK_MONOTONIC);
    pthread_mutex_lock(&lock);
    printf("waited %lld\n", (long long)(now_ns(CLOCK_MONOTONIC) - start_ns));
    pthread_mutex_unlock(&lock);
    return unused;
}

NAMED static void hold_lock(void) {
    pthread_t thread;
    pthread_mutex_lock(&lock);
    pthread_create(&thread, NULL, want_lock, NULL);
    usleep(400000);
    pthread_mutex_unlock(&lock);
    pthread_join(thread, NULL);
}

NAMED static void leak(void) {
    for (int i = 0; i < 20; i++)
        sink = (uintptr_t)malloc(1 << 20);
}

NAMED static void borrow(void) {
    for (int i = 0; i < 30; i++) {
        sink = (uintptr_t)malloc(1 << 20);
        free((void *)sink);
    }
}

NAMED static void scribble(void) {
    int fd = open("scribbles", O_WRONLY | O_CREAT | O_APPEND, 0600);
    for (int i = 0; i < 1000; i++)
        sink = (uint64_t)write(fd, "1234567", 7);
    close(fd);
}

static void resources(void) {
    hold_lock();
    leak();
    borrow();
    scribble();
    in_child(scribble);
}

static sigjmp_buf escape;

static void on_fault(int number) {
    siglongjmp(escape, number);
}

static void say_action(int number) {
    struct sigaction action;
    sigaction(number, NULL, &action);
    printf("signal %d: %s\n", number,
           action.sa_handler == SIG_DFL    ? "default"
           : action.sa_handler == on_fault ? "own"
                                           : "other");
}

static void count_signal(int number) {
    (void)number;
    printf("signal\n"); /* NOLINT(bugprone-signal-handler): only raise() leads here. */
}

#ifdef __GLIBC__
static void on_small_stack(void) {
    for (int64_t end_ns = now_ns(CLOCK_THREAD_CPUTIME_ID) + 50000000;
         now_ns(CLOCK_THREAD_CPUTIME_ID) < end_ns;)
        sink++;
}

/* What lies above this stack cannot be read, so the walker's own reads fault. */
static void *switch_stacks(void *stack) {
    ucontext_t here;
    ucontext_t there;
    getcontext(&there);
    there.uc_stack = (stack_t){.ss_sp = stack, .ss_size = 1 << 17};
    there.uc_link = &here;
    makecontext(&there, on_small_stack, 0);
    swapcontext(&here, &there);
    return NULL;
}
#endif

static void manners(void) {
    say_action(SIGSEGV);
    say_action(SIGURG);
    signal(SIGSEGV, on_fault);
    say_action(SIGSEGV);
    if (sigsetjmp(escape, 1) == 0)
        *(volatile int *)sink = 1;
    puts("survived a fault");
#ifdef __GLIBC__
    char *stacks = mmap(NULL, 3 << 17, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    mprotect(stacks + (1 << 17), 1 << 17, PROT_NONE);
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstack(&attributes, stacks + (2 << 17), 1 << 17);
    pthread_t thread;
    pthread_create(&thread, &attributes, switch_stacks, stacks);
    pthread_join(thread, NULL);
#endif
    signal(SIGURG, count_signal);
    raise(SIGURG);
    DIR *folder = opendir("/proc/self/fd");
    for (const struct dirent *entry; (entry = readdir(folder));)
        printf("descriptor %s\n", entry->d_name);
    closedir(folder);
    for (int fd = 3; fd < 1024; fd++)
        close(fd);
    int own[8];
    for (int i = 0; i < 8; i++)
        own[i] = open("own", O_WRONLY | O_CREAT | O_APPEND, 0600);
    int cut_short = 0;
    for (int i = 0; i < 600; i++) {
        for (int k = 0; k < 100000; k++)
            sink++;
        cut_short += usleep(500) != 0;
    }
    printf("%d sleeps cut short, %d to %d, %d bytes\n", cut_short, own[0], own[7],
           (int)lseek(own[7], 0, SEEK_END));
    printf("no children: %d\n", wait(NULL) < 0 && errno == ECHILD);
    printf("read %c\n", getchar());
    printf("user namespace: %d\n", unshare(CLONE_NEWUSER));
}

static _Noreturn void *spin(void *unused) {
    (void)unused;
    for (;;)
        sink++;
}

/* With SIGURG taken, the sampler has a signal that kills by default. */
static void reset_signals(void) {
    pthread_t thread;
    signal(SIGURG, count_signal);
    pthread_create(&thread, NULL, spin, NULL);
    for (int64_t end_ns = now_ns(CLOCK_MONOTONIC) + 200000000; now_ns(CLOCK_MONOTONIC) < end_ns;) {
        signal(SIGSTKFLT, SIG_DFL);
        sigaction(SIGSTKFLT, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
    }
}

static void write_and_exec(void) {
    sink = (uint64_t)write(open("note", O_WRONLY | O_CREAT, 0600), "12345", 5);
    execlp(words[0], words[0], NULL);
}

static void brief_child(void) {
    in_child(write_and_exec);
}

static void crash(void) {
    *(volatile int *)sink = 1;
}

static void kill_self(void) {
    raise(SIGBUS);
}

static void *outlive_main(void *unused) {
    briefly(NULL);
    printf("buffered until exit\n");
    return unused;
}

static void leave_main(void) {
    pthread_t thread;
    pthread_create(&thread, NULL, outlive_main, NULL);
    pthread_exit(NULL);
}

static void do_nothing(void) {
    dlclose(dlopen("libm.so.6", RTLD_NOW));
}

static void many_forks(void) {
    for (int i = 0; i < 150; i++)
        in_child(do_nothing);
    briefly(NULL);
}

static void become_daemon(void) {
    briefly(NULL);
    if (fork() == 0) {
        dprintf(STDOUT_FILENO, "daemon %d\n", getpid());
        close(STDOUT_FILENO);
        close(STDERR_FILENO);
        sleep(60);
    }
}

/* Then come libjvm's path, the class path's option, and Obedient's arguments. */
static void host_jvm(void) {
    briefly(NULL);
    jint (*create)(JavaVM **, JNIEnv **, void *) =
        dlsym(dlopen(words[2], RTLD_NOW | RTLD_GLOBAL), "JNI_CreateJavaVM");
    JavaVM *java_vm;
    JNIEnv *jni;
    if (create(&java_vm, &jni, &(JavaVMInitArgs){JNI_VERSION_1_8, 1, &(JavaVMOption){words[3]}}))
        exit(98);
    jclass class = (*jni)->FindClass(jni, "Obedient");
    (*jni)->CallStaticVoidMethod(jni, class, (*jni)->GetStaticMethodID(jni, class, "work", "(J)V"),
                                 (jlong)500);
    (*java_vm)->DestroyJavaVM(java_vm);
}

static void run_command(void) {
    briefly(NULL);
    execvp(words[2], words + 2);
}

int main(int count, char **arguments) {
#define CHORE(name)                                                                                \
    { #name, name }
    static const struct {
        const char *name;
        void (*run)(void);
    } CHORES[] = {CHORE(shares),      CHORE(family),        CHORE(execed),     CHORE(spawned),
                  CHORE(resources),   CHORE(manners),       CHORE(crash),      CHORE(kill_self),
                  CHORE(leave_main),  CHORE(many_forks),    CHORE(host_jvm),   CHORE(become_daemon),
                  CHORE(run_command), CHORE(reset_signals), CHORE(brief_child)};
    words = arguments;
    for (size_t i = 0; count > 1 && i < sizeof CHORES / sizeof *CHORES; i++) {
        if (strcmp(arguments[1], CHORES[i].name) == 0)
            CHORES[i].run();
    }
    return 0;
}
