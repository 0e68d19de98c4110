package web;

import com.sun.jersey.api.core.DefaultResourceConfig;
import com.sun.jersey.spi.container.servlet.ServletContainer;
import javax.servlet.ServletContext;
import javax.servlet.ServletRegistration;
import javax.servlet.http.HttpServletResponse;
import javax.ws.rs.GET;
import javax.ws.rs.Path;
import javax.ws.rs.PathParam;
import javax.ws.rs.Produces;
import org.jboss.resteasy.plugins.server.servlet.HttpServletDispatcher;
import org.springframework.stereotype.Controller;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.ResponseBody;
import org.springframework.web.context.support.StaticWebApplicationContext;
import org.springframework.web.servlet.DispatcherServlet;
import org.springframework.web.servlet.mvc.method.annotation.RequestMappingHandlerAdapter;
import org.springframework.web.servlet.mvc.method.annotation.RequestMappingHandlerMapping;
import servlets.TomcatServer;

/** The same few routes in each framework, below its name. Spring's are at the root too. */
public final class Routers extends TomcatServer {
    @Controller
    public static class Spring {
        @RequestMapping("/users/{name}")
        @ResponseBody
        public String user(@PathVariable("name") String name) {
            return name;
        }

        @RequestMapping("/users/{name}/carts/{number:[0-9]{1,3}}")
        @ResponseBody
        public String cart() {
            return "cart";
        }

        @RequestMapping("/old/{name}")
        public String old() {
            return "forward:/users/moved";
        }

        @RequestMapping("/sorry")
        public void sorry(HttpServletResponse response) {}
    }

    @Path("users/")
    @Produces("text/plain")
    public static class Users {
        @GET
        public String all() {
            return "all";
        }

        @GET
        @Path("/{name}")
        public String user(@PathParam("name") String name) {
            return name;
        }

        @GET
        @Path("{name}/carts/{number : [0-9]{1,3}}")
        public String cart() {
            return "cart";
        }

        @Path("{name}/shelves")
        public Shelves shelves() {
            return new Shelves();
        }
    }

    public static class Shelves {
        @GET
        @Path("{shelf}")
        @Produces("text/plain")
        public String shelf() {
            return "shelf";
        }
    }

    private static DispatcherServlet spring() {
        StaticWebApplicationContext beans = new StaticWebApplicationContext();
        beans.registerSingleton("controller", Spring.class);
        beans.registerSingleton("mapping", RequestMappingHandlerMapping.class);
        beans.registerSingleton("adapter", RequestMappingHandlerAdapter.class);
        return new DispatcherServlet(beans);
    }

    @Override
    protected void install(ServletContext context) {
        context.addServlet("root", spring()).addMapping("/");
        context.addServlet("spring", spring()).addMapping("/spring/*");
        context.addServlet("app", new servlets.App()).addMapping("/throw");
        context.addServlet("jersey", new ServletContainer(new DefaultResourceConfig(Users.class)))
            .addMapping("/jersey/*");
        ServletRegistration resteasy = context.addServlet("resteasy", new HttpServletDispatcher());
        resteasy.addMapping("/resteasy/*");
        context.setInitParameter("resteasy.servlet.mapping.prefix", "/resteasy");
        context.setInitParameter("resteasy.resources", Users.class.getName());
    }
}
