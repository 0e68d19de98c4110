import jakarta.servlet.AsyncContext;
import jakarta.servlet.http.HttpServlet;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Executor;
import org.apache.catalina.LifecycleException;
import org.apache.catalina.Wrapper;
import org.apache.catalina.startup.Tomcat;

/**
 * A Tomcat whose requests each give its pool one task: /async through AsyncContext.start, and any
 * other path directly. Its argument is a folder. It prints its port, and ends with its input.
 */
@SuppressWarnings("serial")
public final class OwnTasks extends HttpServlet {
    private static Executor pool;

    @Override
    protected void doGet(HttpServletRequest request, HttpServletResponse response)
        throws IOException {
        if (request.getRequestURI().startsWith("/async")) {
            AsyncContext later = request.startAsync();
            later.start(later::complete);
            return;
        }
        CountDownLatch done = new CountDownLatch(1);
        pool.execute(done::countDown);
        try {
            done.await();
        } catch (InterruptedException interrupted) {
            throw new IOException(interrupted);
        }
    }

    public static void main(String[] arguments) throws IOException, LifecycleException {
        Tomcat tomcat = new Tomcat();
        tomcat.setBaseDir(arguments[0]);
        tomcat.setPort(0);
        tomcat.getConnector().setProperty("address", "127.0.0.1");
        tomcat.addContext("", null);
        Wrapper servlet = tomcat.addServlet("", "tasks", new OwnTasks());
        servlet.setAsyncSupported(true);
        servlet.addMapping("/*");
        tomcat.start();
        pool = tomcat.getConnector().getProtocolHandler().getExecutor();
        System.out.println("ready " + tomcat.getConnector().getLocalPort());
        System.in.read();
        System.exit(0);
    }
}
