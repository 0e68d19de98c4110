package web;

import java.net.InetSocketAddress;
import javax.servlet.ServletContextEvent;
import javax.servlet.ServletContextListener;
import org.eclipse.jetty.server.Server;
import org.eclipse.jetty.server.ServerConnector;
import org.eclipse.jetty.servlet.ErrorPageErrorHandler;
import org.eclipse.jetty.servlet.ServletContextHandler;
import servlets.App;

public final class JettyServer implements Main.Server {
    @Override
    public int start(String name) throws Exception {
        Server server = new Server(new InetSocketAddress("127.0.0.1", 0));
        ServletContextHandler context = new ServletContextHandler(server, "/" + name);
        context.addEventListener(new ServletContextListener() {
            @Override
            public void contextInitialized(ServletContextEvent event) {
                App.install(event.getServletContext());
            }
        });
        ErrorPageErrorHandler errors = new ErrorPageErrorHandler();
        errors.addErrorPage(IllegalStateException.class, "/sorry");
        context.setErrorHandler(errors);
        server.start();
        return ((ServerConnector) server.getConnectors()[0]).getLocalPort();
    }
}
