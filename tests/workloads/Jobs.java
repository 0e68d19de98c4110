import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.math.BigInteger;
import java.security.GeneralSecurityException;
import java.security.MessageDigest;
import java.util.Arrays;
import java.util.Random;
import java.util.function.LongUnaryOperator;
import java.util.stream.IntStream;
import java.util.zip.CRC32;
import javax.crypto.Cipher;
import javax.crypto.spec.SecretKeySpec;

/** A few milliseconds of work each, most of it spent between frames or in the JVM's stubs. */
final class Jobs {
    static final int RECURSION_DEPTH = 2500;
    private static final Random RANDOM = new Random(1);
    private static final LongUnaryOperator[] OPERATORS = {
        x -> x + 1, x -> x ^ 5, x -> x * 3, x -> x - 7, x -> ~x, x -> x << 1 | 1};
    private static final Shape[] SHAPES = {new Dot(), new Line(), new Box(), new Shape()};
    private static final Node[] LIVE = new Node[1 << 18];
    private static final byte[] DATA = new byte[1 << 14];

    private Jobs() {}

    static class Shape {
        long grow(long x) {
            return x + 2;
        }
    }

    static final class Dot extends Shape {
        @Override
        long grow(long x) {
            return x + 3;
        }
    }

    static final class Line extends Shape {
        @Override
        long grow(long x) {
            return x ^ 9;
        }
    }

    static final class Box extends Shape {
        @Override
        synchronized long grow(long x) {
            return x * 5;
        }
    }

    static final class Node {
        Node other;
        long[] data = new long[4];
    }

    static long megamorphic() {
        long x = 0;
        for (int i = 0; i < 200_000; i++) {
            x = OPERATORS[i % OPERATORS.length].applyAsLong(x);
            x = SHAPES[i % SHAPES.length].grow(x);
        }
        return x;
    }

    static long recursion() {
        return descend(RECURSION_DEPTH, 1);
    }

    static long descend(int depth, long x) {
        return depth == 0 ? bottom(x) : descend(depth - 1, x + depth) + 1;
    }

    static long bottom(long x) {
        for (int i = 0; i < 20_000; i++) {
            x = x * 31 + (x >>> 9);
        }
        return x;
    }

    static long exceptions() {
        long caught = 0;
        for (int i = 0; i < 300; i++) {
            try {
                caught += fail(i % 12, i % 5, null);
            } catch (RuntimeException e) {
                caught++;
            }
        }
        return caught;
    }

    static long fail(int depth, int how, int[] nothing) {
        if (depth > 0) {
            try {
                return fail(depth - 1, how, nothing) + 1;
            } finally {
                Stacks.sink++;
            }
        }
        switch (how) {
            case 0:
                return nothing[0];
            case 1:
                return 1 / depth;
            case 2:
                return DATA[depth - 1];
            case 3:
                synchronized (SHAPES) {
                    throw new IllegalStateException();
                }
            default:
                return Integer.parseInt("no number");
        }
    }

    static long sum(long a, long b, long c, long d, long e, long f, long g, long h) {
        return a + b + c + d + e + f + g + h;
    }

    static long handles() {
        try {
            Class<?>[] longs = new Class<?>[ 8 ];
            Arrays.fill(longs, long.class);
            MethodHandle handle = MethodHandles.lookup().findStatic(
                Jobs.class, "sum", MethodType.methodType(long.class, longs));
            long x = 0;
            for (long i = 0; i < 20_000; i++) {
                x += (long) handle.invokeExact(i, x, i, x, i, x, i, x);
            }
            for (long i = 0; i < 2_000; i++) {
                x += (Long) Jobs.class.getDeclaredMethod("sum", longs)
                         .invoke(null, i, i, i, i, i, i, i, i);
            }
            return x + IntStream.range(0, 5_000).boxed().map(String::valueOf).distinct().count();
        } catch (Throwable e) {
            throw new AssertionError(e);
        }
    }

    static long garbage() {
        long x = 0;
        for (int i = 0; i < 20_000; i++) {
            Node node = new Node();
            Node old = LIVE[RANDOM.nextInt(LIVE.length)];
            if (old != null) {
                x += old.other == null ? 0 : old.other.data.length;
                old.other = node;
            }
            LIVE[RANDOM.nextInt(LIVE.length)] = node;
        }
        return x + Arrays.copyOf(LIVE, 50_000).length + new byte[1 << 20].length;
    }

    static long intrinsics() {
        try {
            Cipher cipher = Cipher.getInstance("AES");
            cipher.init(Cipher.ENCRYPT_MODE, new SecretKeySpec(new byte[16], "AES"));
            CRC32 crc = new CRC32();
            double real = 0;
            for (int i = 0; i < 10; i++) {
                crc.update(cipher.doFinal(DATA));
                crc.update(MessageDigest.getInstance("SHA-256").digest(DATA));
                crc.update(new BigInteger(4096, RANDOM).pow(3).toByteArray());
            }
            for (int i = 1; i < 10_000; i++) {
                real += Math.sin(i) + Math.log(i) + Math.pow(i, 0.3) + System.nanoTime() % 3;
            }
            return crc.getValue() + (long) real;
        } catch (GeneralSecurityException e) {
            throw new AssertionError(e);
        }
    }
}
