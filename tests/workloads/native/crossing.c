/* The C side of Native.java. Built without frame pointers, like most libraries. */
#include <fcntl.h>
#include <jni.h>
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <time.h>
#include <ucontext.h>
#include <unistd.h>

__attribute__((noinline)) static uint64_t crossing_inner(uint64_t x) {
    for (int i = 0; i < 200000; i++)
        x = x * 31 + (x >> 9);
    return x;
}

__attribute__((noinline)) static uint64_t crossing_outer(uint64_t x) {
    volatile uint64_t frame[32];
    frame[x % 32] = crossing_inner(x);
    return frame[x % 32];
}

JNIEXPORT jlong JNICALL Java_Native_spinInC(JNIEnv *jni, jclass owner, jlong x) {
    (void)jni, (void)owner;
    return (jlong)(crossing_outer((uint64_t)x) >> 1);
}

JNIEXPORT jlong JNICALL Java_Native_trivial(JNIEnv *jni, jclass owner, jlong x) {
    (void)jni, (void)owner;
    return x & 1;
}

JNIEXPORT jlong JNICALL Java_Native_callBack(JNIEnv *jni, jclass owner, jlong x) {
    jmethodID method = (*jni)->GetStaticMethodID(jni, owner, "calledFromC", "(J)J");
    jlong result = (*jni)->CallStaticLongMethod(jni, owner, method, x);
    return (*jni)->ExceptionCheck(jni) ? 0 : result;
}

JNIEXPORT jlong JNICALL Java_Native_readZeros(JNIEnv *jni, jclass owner) {
    (void)jni, (void)owner;
    static char zeros[4 << 20];
    int fd = open("/dev/zero", O_RDONLY | O_CLOEXEC);
    jlong total = 0;
    for (int i = 0; i < 4; i++)
        total += read(fd, zeros, sizeof zeros);
    close(fd);
    return total;
}

static void *crossing_stranger(void *cpu_ns) {
    pthread_setname_np(pthread_self(), "stranger");
    jlong used = 0;
    for (volatile uint64_t x = 1; used < *(jlong *)cpu_ns; x = crossing_outer(x)) {
        struct timespec now;
        clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
        used = now.tv_sec * 1000000000 + now.tv_nsec;
    }
    *(jlong *)cpu_ns = used;
    return NULL;
}

JNIEXPORT jlong JNICALL Java_Native_runStranger(JNIEnv *jni, jclass owner, jlong cpu_ns,
                                                jboolean block_signals) {
    (void)jni, (void)owner;
    sigset_t blocked;
    sigset_t before;
    (block_signals ? sigfillset : sigemptyset)(&blocked);
    pthread_sigmask(SIG_BLOCK, &blocked, &before);
    pthread_t thread;
    int failure = pthread_create(&thread, NULL, crossing_stranger, &cpu_ns);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return failure || pthread_join(thread, NULL) ? -1 : cpu_ns;
}

static void crossing_on_small_stack(void) {
    for (volatile uint64_t x = 0, round = 0; round < 3000; round++)
        x = crossing_inner(x);
}

/* Runs code as Go does: on a tiny stack, with another one for signals. Returns whether the memory
 * below the tiny stack is untouched. */
JNIEXPORT jboolean JNICALL Java_Native_runOnSmallStack(JNIEnv *jni, jclass owner) {
    (void)jni, (void)owner;
    enum { BELOW = 32 << 10, SMALL = 512 };
    static char for_signals[32 << 10];
    static _Alignas(16) char memory[BELOW + SMALL];
    sigaltstack(&(stack_t){.ss_sp = for_signals, .ss_size = sizeof for_signals}, NULL);
    ucontext_t outer;
    ucontext_t inner;
    getcontext(&inner);
    inner.uc_stack = (stack_t){.ss_sp = memory + BELOW, .ss_size = SMALL};
    inner.uc_link = &outer;
    makecontext(&inner, crossing_on_small_stack, 0);
    swapcontext(&outer, &inner);
    size_t touched = 0;
    for (size_t i = 0; i < BELOW; i++)
        touched += memory[i] != 0;
    return touched == 0;
}

static volatile sig_atomic_t urgent_signals;

static void count_signal(int number) {
    (void)number;
    urgent_signals++;
}

/* Takes over SIGURG, and returns how many have come so far. */
JNIEXPORT jlong JNICALL Java_Native_takeUrgentSignal(JNIEnv *jni, jclass owner) {
    (void)jni, (void)owner;
    signal(SIGURG, count_signal);
    return urgent_signals;
}
