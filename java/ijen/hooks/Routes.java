package ijen.hooks;

import ijen.standin.Inline;
import ijen.standin.NoInline;
import java.net.URI;
import java.util.List;

/** Names a request after the template that a framework has matched, below the framework's root. */
public final class Routes {
    private static final String SPRING_PATTERN =
        "org.springframework.web.servlet.HandlerMapping.bestMatchingPattern";
    private static final Member ATTRIBUTE = new Member("getAttribute(Ljava/lang/String;)"),
                                CONTEXT = new Member("getServletContext()"),
                                CONTEXT_PATH = new Member("getContextPath()"),
                                SERVLET_PATH = new Member("getServletPath()"),
                                PATH_INFO = new Member("getPathInfo()");

    private static final Member URIS = new Member("getUriInfo()", "routingContext()", "getUri()"),
                                BASE = new Member("getBaseUri()"),
                                TEMPLATES = new Member("getMatchedTemplates()"),
                                TEMPLATE = new Member("getTemplate()"),
                                RESOURCES = new Member("getMatchedResources()"),
                                METHOD = new Member("method"),
                                FULL_PATH = new Member("getFullpath()");

    private Routes() {}

    @Inline
    private static boolean isWanted(int library) {
        return Http.isOn(library) && Requests.current() != 0;
    }

    /** `lookup` is the part of the path that was matched. */
    @NoInline
    public static void spring(Object lookup, Object request) {
        try {
            // Or all that is not found would be named after the error page's controller.
            if (!isWanted(Http.SPRING) || !Servlets.isFirstDispatch(request))
                return;
            String root = CONTEXT_PATH.textOf(CONTEXT.of(request));
            String rest = PATH_INFO.textOf(request);
            if (rest != null) {
                String servlet = SERVLET_PATH.textOf(request);
                if (rest.equals(lookup) || !((String) lookup).startsWith(servlet))
                    root = root.concat(servlet);
            }
            Object pattern = ATTRIBUTE.of(request, SPRING_PATTERN);
            if (pattern != null)
                route0(Requests.current(), root, pattern.toString());
        } catch (Throwable thrown) {
            Http.trouble(Http.SPRING, thrown);
        }
    }

    /** Its versions differ only in how they get to the UriInfo. The last match is listed first. */
    @NoInline
    public static void jersey(Object context) {
        try {
            if (!isWanted(Http.JERSEY))
                return;
            Object uris = URIS.of(context);
            List<?> templates = (List<?>) TEMPLATES.of(uris);
            StringBuilder route = new StringBuilder();
            for (int i = templates.size(); i-- > 0;)
                route.append('/').append(TEMPLATE.textOf(templates.get(i)));
            name(uris, route.toString());
        } catch (Throwable thrown) {
            Http.trouble(Http.JERSEY, thrown);
        }
    }

    /** A method of a subresource knows only the end of its route, and is left to its path. */
    @NoInline
    public static void resteasy(Object invoker, Object request) {
        try {
            Object uris = isWanted(Http.RESTEASY) ? URIS.of(request) : null;
            if (uris != null && ((List<?>) RESOURCES.of(uris)).size() == 1)
                name(uris, FULL_PATH.textOf(METHOD.of(invoker)));
        } catch (Throwable thrown) {
            Http.trouble(Http.RESTEASY, thrown);
        }
    }

    /** To JAX-RS, a slash at the end means nothing. */
    private static void name(Object uris, String route) throws Throwable {
        int end = route.length();
        while (end > 0 && route.charAt(end - 1) == '/') end--;
        route0(Requests.current(), ((URI) BASE.of(uris)).getRawPath(), route.substring(0, end));
    }

    private static native void route0(long request, String root, String template);
}
