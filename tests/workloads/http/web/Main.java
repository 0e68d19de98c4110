package web;

import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.util.logging.LogManager;

/**
 * Starts the servers that its arguments name, as in `tomcat=servlets.TomcatServer`, and prints
 * their ports. Each serves Scenes below its name. It answers each line with the truth.
 */
public final class Main {
    public interface Server {
        /** Listens on the loopback address, and returns the port. */
        int start(String name) throws Exception;
    }

    public static void main(String[] arguments) throws Exception {
        LogManager.getLogManager().reset();
        Scenes.prepare();
        StringBuilder ports = new StringBuilder("ready");
        for (String argument : arguments) {
            String[] parts = argument.split("=");
            Server server = (Server) Class.forName(parts[1]).getConstructor().newInstance();
            ports.append(' ').append(server.start(parts[0]));
        }
        System.out.println(ports);
        BufferedReader in = new BufferedReader(new InputStreamReader(System.in));
        for (String line; (line = in.readLine()) != null;) {
            Scenes.GO_ON.release(line.equals("go on") ? 1 : 0);
            System.out.println("truth " + Scenes.truth());
        }
        System.exit(0);
    }
}
