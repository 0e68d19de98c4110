package strange.jetty.server;

/** It has the name of a class of Jetty's, and none of its methods. */
public final class HttpChannel {}
