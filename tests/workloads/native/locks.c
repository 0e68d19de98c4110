/* The native side of Locks.java: numbered mutexes and a read-write lock. */
#include <jni.h>
#include <pthread.h>

static pthread_mutex_t mutexes[] = {PTHREAD_MUTEX_INITIALIZER, PTHREAD_MUTEX_INITIALIZER,
                                    PTHREAD_MUTEX_INITIALIZER};
static pthread_rwlock_t read_write_lock = PTHREAD_RWLOCK_INITIALIZER;

JNIEXPORT jboolean JNICALL Java_Locks_lockMutex(JNIEnv *jni, jclass class, jint which) {
    (void)jni, (void)class;
    return pthread_mutex_lock(&mutexes[which]) == 0;
}

JNIEXPORT jboolean JNICALL Java_Locks_unlockMutex(JNIEnv *jni, jclass class, jint which) {
    (void)jni, (void)class;
    return pthread_mutex_unlock(&mutexes[which]) == 0;
}

JNIEXPORT jboolean JNICALL Java_Locks_lockShared(JNIEnv *jni, jclass class, jboolean writes) {
    (void)jni, (void)class;
    return (writes ? pthread_rwlock_wrlock(&read_write_lock)
                   : pthread_rwlock_rdlock(&read_write_lock)) == 0;
}

JNIEXPORT jboolean JNICALL Java_Locks_unlockShared(JNIEnv *jni, jclass class) {
    (void)jni, (void)class;
    return pthread_rwlock_unlock(&read_write_lock) == 0;
}
