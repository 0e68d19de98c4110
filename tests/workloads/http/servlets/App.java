package servlets;

import java.io.IOException;
import java.util.EnumSet;
import javax.servlet.AsyncContext;
import javax.servlet.DispatcherType;
import javax.servlet.Filter;
import javax.servlet.FilterChain;
import javax.servlet.FilterRegistration;
import javax.servlet.ServletContext;
import javax.servlet.ServletException;
import javax.servlet.ServletRegistration;
import javax.servlet.ServletRequest;
import javax.servlet.ServletResponse;
import javax.servlet.http.HttpServlet;
import javax.servlet.http.HttpServletRequest;
import javax.servlet.http.HttpServletRequestWrapper;
import javax.servlet.http.HttpServletResponse;
import web.Scenes;

/** Scenes as a servlet behind a filter, with every way in which a request can go on. */
public final class App extends HttpServlet implements Filter {
    private static final long serialVersionUID = 1;

    public static void install(ServletContext context) {
        ServletRegistration.Dynamic servlet = context.addServlet("app", new App());
        servlet.setAsyncSupported(true);
        servlet.addMapping("/");
        FilterRegistration.Dynamic filter = context.addFilter("wrapper", new App());
        filter.setAsyncSupported(true);
        filter.addMappingForUrlPatterns(EnumSet.allOf(DispatcherType.class), true, "/*");
    }

    @Override
    public void doFilter(ServletRequest request, ServletResponse response, FilterChain chain)
        throws IOException, ServletException {
        String path = ((HttpServletRequest) request).getRequestURI();
        if (path.endsWith("/forbidden")) {
            ((HttpServletResponse) response).setStatus(403);
        } else if (path.endsWith("/handed-on")) {
            AsyncContext later = request.startAsync();
            Scenes.WORKERS.submit(() -> {
                new App().service(request, response);
                later.complete();
                return null;
            });
        } else {
            chain.doFilter(new HttpServletRequestWrapper((HttpServletRequest) request), response);
        }
    }

    @Override
    protected void service(HttpServletRequest request, HttpServletResponse response)
        throws IOException, ServletException {
        String path = request.getRequestURI();
        if (request.getDispatcherType() == DispatcherType.ERROR) {
            response.getWriter().print(
                "sorry: " + request.getAttribute("javax.servlet.error.exception"));
            return;
        }
        switch (path.substring(path.lastIndexOf('/') + 1)) {
            case "forward":
                request.getRequestDispatcher("/forwarded").forward(request, response);
                break;
            case "include":
                response.getWriter().print("included");
                request.getRequestDispatcher("/page.jsp").include(request, response);
                break;
            case "later":
            case "left":
                AsyncContext later = request.startAsync();
                Scenes.WORKERS.submit(() -> {
                    answer(path, response);
                    later.complete();
                    return null;
                });
                break;
            case "handed-on":
                answer(path, response);
                break;
            case "at-once":
                answer(path, response);
                request.startAsync().complete();
                break;
            case "dispatch":
                AsyncContext again = request.startAsync();
                again.start(() -> again.dispatch("/dispatched/busy"));
                break;
            case "timeout":
                request.startAsync().setTimeout(300); // Jetty can miss one that is over at once.
                break;
            case "half":
                response.flushBuffer();
                throw new IOException("planted");
            case "endless":
                while (true) response.getOutputStream().write(new byte[8192]);
            default:
                answer(request.getContextPath() + request.getServletPath(), response);
        }
    }

    private static void answer(String path, HttpServletResponse response) throws IOException {
        response.setStatus(Scenes.play(path));
        response.setCharacterEncoding("UTF-8");
        response.getWriter().print(path);
    }
}
