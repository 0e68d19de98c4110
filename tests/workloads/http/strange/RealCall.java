package strange.okhttp3;

/** It has the methods of OkHttp's class, and none of its fields. */
public final class RealCall {
    public void enqueue() {}

    public Object getResponseWithInterceptorChain() {
        return this;
    }
}
