import java.util.concurrent.Callable;

/** Prints, for each call of Shapes, its outcome, the calls counted and what the hooks saw. */
public final class ShapesRunner {
    private static void show(Callable<Object> call) {
        Hooks.log = new StringBuilder();
        Hooks.calls = 0;
        Object outcome;
        try {
            outcome = call.call();
        } catch (Exception e) {
            outcome = e.getMessage();
        }
        System.out.println(outcome + " | " + Hooks.calls + " | " + Hooks.log.toString().trim());
    }

    public static void main(String[] args) {
        Shapes shapes = new Shapes();
        show(() -> Shapes.overwrites(5));
        for (int key : new int[] {2, 3, 1000}) show(() -> Shapes.switches(key));
        show(() -> Shapes.catches(2));
        show(() -> shapes.locks("text"));
        show(() -> shapes.locks("fail"));
        for (int how : new int[] {0, 1, 2}) show(() -> new Shapes.Derived(how) != null);
        show(() -> Shapes.line(0));
    }
}
