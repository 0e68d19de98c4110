package ijen.jmh;

import java.io.File;
import java.net.URISyntaxException;
import java.util.ArrayList;
import java.util.List;
import org.openjdk.jmh.profile.ProfilerException;

/** What follows the colon of -prof. The agent judges the words that are not known here. */
final class Options {
    private static final String HELP =
        String.join("\n", "-prof ijen.jmh.IjenProfiler:OPTIONS, apart by ; or ,",
            "  dir=FOLDER     Where the files go (ijen-jmh)",
            "  top=N          How many methods are printed (10)",
            "  output=FORMAT  A further file, such as html or collapsed; repeatable",
            "  ijen=PATH      The command, if it is not installed with the jar or on the PATH",
            "  and the agent's options, such as event=alloc or interval=1ms. The default is cpu");
    private static final String SOURCES =
        "event|wall|alloc|live|lock|io|nativemem|nativelock|ttsp|count|trace|settings|all";
    private static final String FORMATS =
        "html|flamegraph|svg|collapsed|pprof|otlp|speedscope|tree|text|csv|jfr";
    private static final String SELECTION =
        "profile|threads|lines|signatures|reverse|idle|include|exclude";
    private static final String DECIDED_BY_JMH =
        "start|stop|dump|status|timeout|file|loop|repo|maxage|maxsize|trigger|around";

    File folder = new File("ijen-jmh"), command;
    int top = 10;
    final List<String> forAgent = new ArrayList<>(), selection = new ArrayList<>(),
                       formats = new ArrayList<>();

    static Options parse(String line) throws ProfilerException {
        Options options = new Options();
        for (String word : line.split("[;,]")) {
            if (!word.trim().isEmpty())
                options.add(word.trim());
        }
        if (options.forAgent.stream().noneMatch(word -> word.split("=", 2)[0].matches(SOURCES)))
            options.forAgent.add("event=cpu");
        // It would join in because this jar is loaded, and change the JDK's executors.
        if (options.forAgent.stream().noneMatch(word -> word.matches("(event|set)=api(#.*)?")))
            options.forAgent.add("set=api#enabled=false");
        if (!isWritable(options.folder.getAbsoluteFile()))
            throw new ProfilerException(
                "ijen: cannot write " + options.folder.getAbsolutePath() + "; add dir=FOLDER");
        if (options.command == null)
            options.command = findCommand();
        return options;
    }

    private void add(String word) throws ProfilerException {
        String[] parts = word.split("=", 2);
        String name = parts[0], value = parts.length == 2 ? parts[1] : "";
        if (name.equals("help")) {
            throw new ProfilerException(HELP);
        } else if (name.matches(DECIDED_BY_JMH)) {
            throw refusal(word, "the benchmark names its file and its length; dir= is the folder");
        } else if (name.equals("dir")) {
            folder = new File(value);
            if (value.isEmpty() || !isWritable(folder.getAbsoluteFile()))
                throw refusal(word, "that is not a folder that can be written");
        } else if (name.equals("top")) {
            if (!value.matches("[1-9]\\d{0,5}"))
                throw refusal(word, "give a number of methods, from 1");
            top = Integer.parseInt(value);
        } else if (name.equals("ijen")) {
            command = new File(value).getAbsoluteFile();
            if (!isProgram(command))
                throw refusal(word, "there is no such program");
        } else if (name.equals("output") || word.matches(FORMATS)) {
            String format = name.equals("output") ? value : word;
            if (!format.matches(FORMATS + "|trace"))
                throw refusal(word, "choose from " + FORMATS.replace("|", ", ") + ", trace");
            if (!format.equals("jfr"))
                formats.add(format.equals("flamegraph") ? "html" : format);
        } else if (name.matches(SELECTION)) {
            selection.add("--" + word);
        } else {
            forAgent.add(word);
        }
    }

    private static ProfilerException refusal(String word, String cure) {
        return new ProfilerException("ijen: cannot take '" + word + "': " + cure);
    }

    /** It is not made yet, since listing the profilers comes here too. */
    private static boolean isWritable(File folder) {
        return folder.exists() ? folder.isDirectory() && folder.canWrite()
                               : isWritable(folder.getParentFile());
    }

    private static boolean isProgram(File file) {
        return file.isFile() && file.canExecute();
    }

    private static File findCommand() throws ProfilerException {
        List<File> candidates = new ArrayList<>();
        try {
            File jar =
                new File(Options.class.getProtectionDomain().getCodeSource().getLocation().toURI());
            if (jar.getName().equals("ijen.jar") && jar.getParentFile().getName().equals("lib"))
                candidates.add(new File(jar.getParentFile(), "../bin/ijen"));
        } catch (URISyntaxException | RuntimeException e) {
            candidates.clear(); // The jar is no file.
        }
        for (String folder : System.getenv().getOrDefault("PATH", "").split(":"))
            candidates.add(new File(folder, "ijen").getAbsoluteFile());
        return candidates.stream()
            .filter(Options::isProgram)
            .findFirst()
            .orElseThrow(
                ()
                    -> new ProfilerException("ijen: cannot find the command `ijen`, which joins the"
                        + " forks; put it on the PATH, or add ijen=/path/to/bin/ijen"));
    }
}
