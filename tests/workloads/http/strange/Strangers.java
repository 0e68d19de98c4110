package strange;

import strange.jetty.server.HttpChannel;
import strange.okhttp3.RealCall;
import web.JettyServer;
import web.Main;

/** Jetty, in a JVM that has met libraries of unknown versions. */
public final class Strangers implements Main.Server {
    @Override
    public int start(String name) throws Exception {
        new HttpChannel();
        RealCall call = new RealCall();
        if (call.getResponseWithInterceptorChain() != call)
            throw new AssertionError("the result has changed");
        return new JettyServer().start(name);
    }
}
