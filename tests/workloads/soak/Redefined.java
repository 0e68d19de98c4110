import java.io.BufferedReader;
import java.io.InputStreamReader;

/**
 * Changes classes whose code is compiled, Throwable too, as another agent would, and prints
 * "ready". For each line of input it collects garbage and prints "pong". It needs -Xbatch. With
 * the argument "ceaselessly" it goes on changing a probed class, and ends if that is refused.
 */
public final class Redefined {
    private Redefined() {}

    public static void main(String[] arguments) throws Exception {
        System.loadLibrary("abuse");
        Everything.check(Abuse.becomeAgent() == 0, "no JVMTI");
        String code = Abuse.codeOf(Abuse.Changing.class);
        for (int i = 0; i < 6; i++) {
            Abuse.Changing.work();
            for (int j = 0; j < 20; j++) Everything.fail();
            Abuse.changeClasses(code);
        }
        if (arguments.length > 0) {
            Services.begin();
            Everything.repeat("rival", 30, () -> {
                int status = Abuse.retransform(java.util.concurrent.ThreadPoolExecutor.class);
                Everything.check(status == 0, "a refused retransformation: " + status);
            });
        }
        System.out.println("ready");
        BufferedReader input = new BufferedReader(new InputStreamReader(System.in, "UTF-8"));
        while (input.readLine() != null) {
            Everything.sink =
                Abuse.load(Abuse.codeOf(Passing000000.class), "Passing000000", "Passing000000");
            Everything.sink = null;
            System.gc();
            System.out.println("pong");
        }
    }
}
