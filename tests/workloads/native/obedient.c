/* A child that is forked and never execs, and so starts with a copy of the agent's state. */
#include <jni.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

JNIEXPORT jint JNICALL Java_Obedient_forkAndExit(JNIEnv *jni, jclass type) {
    (void)jni, (void)type;
    pid_t child = fork();
    if (child == 0)
        exit(0);
    int status = -1;
    waitpid(child, &status, 0);
    return status;
}
