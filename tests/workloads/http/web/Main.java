package web;

import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.util.logging.LogManager;

/**
 * Starts the servers that its arguments name, as in `tomcat=servlets.TomcatServer`, and prints
 * their ports. Each serves Scenes below its name. It then answers "truth" and "quit".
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
        for (String line; (line = in.readLine()) != null && !line.equals("quit");)
            System.out.println("truth " + Scenes.truth());
        System.exit(0);
    }
}
