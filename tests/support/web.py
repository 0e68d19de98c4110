"""Starts the servers of tests/workloads/http, and talks to them."""

import contextlib
import http.client
import json
import re
import socket
from pathlib import Path

from support import machine
from support.process import Process

TOMCAT = "catalina api coyote util util-scan juli servlet-api annotations-api jaspic-api jni " \
         "jasper jasper-el jsp-api el-api"
SERVERS = {
    "tomcat9": "servlets.TomcatServer",
    "tomcat10": "jakartalets.TomcatServer",
    "jetty": "web.JettyServer",
    "netty": "web.NettyServer",
    "offloaded": "web.NettyServer",
    "jdk": "web.JdkServer",
    "strange": "strange.Strangers",
    "routes": "web.Routers",
    "calls": "web.Callers",
}


def classpath(servers):
    tomcat = "tomcat10" if "tomcat10" in servers else "tomcat9"
    listed = (machine.ROOT / "tests/workloads/http/jars.txt").read_text()
    names = [*(f"{tomcat}-{part}" for part in TOMCAT.split()), "eclipse-jdt-core",
             *re.sub("#.*", "", listed).split()]
    jars = [Path("/usr/share/java", f"{name}.jar") for name in names]
    for jar in jars:
        if not jar.exists():
            machine.missing(str(jar))
    return ":".join(map(str, [machine.BUILD / "workloads/http", *jars]))


class Web(Process):
    """One JVM with some of SERVERS, each of which serves the paths below its name."""

    def __init__(self, jdk, servers, folder, options=()):
        super().__init__([str(jdk.java), "-Xmx256m", *options, "-cp", classpath(servers),
                          "web.Main", *(f"{name}={SERVERS[name]}" for name in servers)], folder)
        self.ports = dict(zip(servers, map(int, self.read_line("ready").split()[1:])))
        self.connections = {name: http.client.HTTPConnection("127.0.0.1", port, timeout=60)
                            for name, port in self.ports.items()}

    def ask(self, server, path, method="GET", **request):
        """The status and the body, on a connection that is kept. None for what never came."""
        connection = self.connections[server]
        status = None
        try:
            connection.request(method, f"/{server}{path}", **request)
            reply = connection.getresponse()
            status = reply.status
            return status, reply.read().decode("latin-1")
        except (http.client.HTTPException, ConnectionError):
            connection.close()
            return status, None

    def connect(self, server):
        return socket.create_connection(("127.0.0.1", self.ports[server]), timeout=60)

    def send_raw(self, server, data):
        """All that comes back until the server closes the connection."""
        answer = b""
        with self.connect(server) as connection, contextlib.suppress(ConnectionError):
            connection.sendall(data)
            while more := connection.recv(65536):
                answer += more
        return answer

    def stop(self, ijen, file):
        """A request ends just after its reply has left, so this waits for the last to do so."""
        for _ in range(100):
            ijen("dump", "-f", file, self.pid)
            if not any(row["running"] for row in ijen.view("endpoints", file)):
                break
        ijen("stop", "-f", file, self.pid)

    def truth(self):
        self.send("truth")
        return json.loads(self.read_line("truth").split(" ", 1)[1])
