package servlets;

import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import javax.servlet.ServletContainerInitializer;
import javax.servlet.ServletContext;
import org.apache.catalina.Context;
import org.apache.catalina.startup.Tomcat;
import org.apache.tomcat.util.descriptor.web.ErrorPage;
import org.apache.tomcat.util.scan.StandardJarScanner;
import web.Main;

public class TomcatServer implements Main.Server {
    protected void install(ServletContext context) {
        App.install(context);
        context.addServlet("jsp", "org.apache.jasper.servlet.JspServlet").addMapping("*.jsp");
    }

    @Override
    public int start(String name) throws Exception {
        Path home = Files.createDirectories(Paths.get(name).toAbsolutePath());
        Files.write(
            home.resolve("page.jsp"), "<%@ page session=\"false\" %><%= 6 * 7 %>".getBytes());
        Tomcat tomcat = new Tomcat();
        tomcat.setBaseDir(home.toString());
        tomcat.setPort(0);
        tomcat.getConnector().setProperty("address", "127.0.0.1");
        tomcat.getConnector().setProperty("maxKeepAliveRequests", "-1");
        Context context = tomcat.addContext("/" + name, home.toString());
        context.addServletContainerInitializer(
            (ServletContainerInitializer) Class
                .forName("org.apache.jasper.servlet.JasperInitializer")
                .getConstructor()
                .newInstance(),
            null);
        ((StandardJarScanner) context.getJarScanner()).setScanClassPath(false);
        context.addServletContainerInitializer((classes, servlets) -> install(servlets), null);
        ErrorPage page = new ErrorPage();
        page.setExceptionType(IllegalStateException.class.getName());
        page.setLocation("/sorry");
        context.addErrorPage(page);
        tomcat.start();
        return tomcat.getConnector().getLocalPort();
    }
}
