/* Calls hooked functions as some native libraries do: with every signal blocked, and on the stack
 * of a coroutine, which ends where a walk does not expect it. */
#include <fcntl.h>
#include <jni.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <ucontext.h>
#include <unistd.h>

JNIEXPORT jboolean Java_Cramped_run(JNIEnv *jni, jclass class);

enum { PAGE_BYTES = 4096, STACK_BYTES = 256 << 10, ROUNDS = 50 };

static int file;
static volatile int written;
static void *volatile block;

static void work(void) {
    written += write(file, "x", 1) == 1;
    block = malloc(1 << 20);
    free(block);
}

static void work_in_coroutine(stack_t stack) {
    ucontext_t home;
    ucontext_t coroutine;
    getcontext(&coroutine);
    coroutine.uc_stack = stack;
    coroutine.uc_link = &home;
    makecontext(&coroutine, work, 0);
    swapcontext(&home, &coroutine);
}

static void *run_coroutines(void *stack) {
    sigset_t signals;
    sigfillset(&signals);
    pthread_sigmask(SIG_BLOCK, &signals, NULL);
    for (int i = 0; i < ROUNDS; i++)
        work_in_coroutine(*(stack_t *)stack);
    pthread_sigmask(SIG_BLOCK, NULL, &signals);
    return sigismember(&signals, SIGSEGV) && sigismember(&signals, SIGBUS) ? stack : NULL;
}

jboolean Java_Cramped_run(JNIEnv *jni, jclass class) {
    (void)jni, (void)class;
    /* The coroutines' stack, a guard page, and the thread's own stack. */
    char *memory = mmap(NULL, 2 * STACK_BYTES + PAGE_BYTES, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    mprotect(memory + STACK_BYTES, PAGE_BYTES, PROT_NONE);
    file = open("cramped.data", O_WRONLY | O_CREAT, 0600);
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstack(&attributes, memory + STACK_BYTES + PAGE_BYTES, STACK_BYTES);
    stack_t stack = {.ss_sp = memory, .ss_size = STACK_BYTES};
    pthread_t thread;
    void *result = NULL;
    if (pthread_create(&thread, &attributes, run_coroutines, &stack) == 0)
        pthread_join(thread, &result);
    pthread_attr_destroy(&attributes);
    close(file);
    return result && written == ROUNDS;
}
