import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/** Methods of each shape that the rewriter must handle. ShapesRunner calls them. */
public class Shapes {
    @Target(ElementType.TYPE_USE)
    @Retention(RetentionPolicy.RUNTIME)
    @interface Marked {
        int[] value() default {};
    }

    static final RuntimeException FAULT = new RuntimeException("fault");

    static class Base {
        Base(boolean fail, Object unused) {
            if (fail)
                throw FAULT;
        }
    }

    static class Derived extends Base {
        Derived(int how) {
            super(how == 1, new StringBuilder(how == 0 ? 1 : 2));
            if (how == 2)
                throw FAULT;
        }
    }

    static long overwrites(long value) {
        while (value < 100) value *= 3;
        return value;
    }

    static double switches(int key) {
        switch (key) {
            case 1:
                return 0.5;
            case 2:
                return 1.5;
            case 3:
                break;
        }
        switch (key) {
            case -1000:
                return 2.5;
            case 1000:
                return 3.5;
            default:
                return 4.5;
        }
    }

    static int fails(int unused) {
        throw FAULT;
    }

    static float catches(float value) {
        try {
            return fails(0);
        } catch (@Marked RuntimeException e) {
            return -value;
        } finally {
            value++;
        }
    }

    synchronized Object locks(Object text) {
        synchronized (text) {
            if (text.equals("fail"))
                fails(0);
            @Marked({1, 2}) String cast = (@Marked String) text;
            return cast;
        }
    }

    static int line(int unused) {
        if (unused < 0)
            return 0;
        return new Throwable().getStackTrace()[0].getLineNumber(); // The line asked for.
    }
}
