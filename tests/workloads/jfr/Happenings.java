import java.io.BufferedReader;
import java.io.FileOutputStream;
import java.io.InputStreamReader;
import java.lang.management.ManagementFactory;
import java.nio.file.Paths;
import java.util.Arrays;
import jdk.jfr.Event;
import jdk.jfr.EventType;
import jdk.jfr.FlightRecorder;
import jdk.jfr.Name;
import jdk.jfr.Recording;
import jdk.jfr.SettingDescriptor;

/**
 * Does what each line of its input says, and answers "done" with what it knows of the outcome. Its
 * arguments are ignored.
 */
public class Happenings {
    @Name("shop.Order")
    static class Order extends Event {
        int number;
        long millis;
        String customer;
        Class<?> kind;
        double price;
        Thread clerk;
    }

    @Name("shop.Refund")
    static class Refund extends Event {
        boolean granted;
    }

    static int orders;
    static byte[] kept;
    static Recording own;

    static void order(int count, int sleepMillis) throws InterruptedException {
        for (int i = 0; i < count; i++) {
            Order order = new Order();
            order.number = orders++;
            order.millis = System.currentTimeMillis();
            order.begin();
            if (sleepMillis > 0) {
                Thread.sleep(sleepMillis);
            }
            order.customer = "a customer with a long name, Zo\u00eb " + order.number % 3;
            order.kind = Happenings.class;
            order.price = order.number + 0.25;
            order.clerk = Thread.currentThread();
            order.commit();
        }
    }

    static void refund() {
        Refund refund = new Refund();
        refund.granted = true;
        refund.commit();
    }

    static void burn(long millis) {
        long end = ManagementFactory.getThreadMXBean().getCurrentThreadCpuTime() + millis * 1000000;
        while (ManagementFactory.getThreadMXBean().getCurrentThreadCpuTime() < end) {
            orders += (int) Math.sin(orders);
        }
    }

    static String recordings() {
        StringBuilder names = new StringBuilder();
        for (Recording recording : FlightRecorder.getFlightRecorder().getRecordings()) {
            names.append(recording.getName()).append(';');
        }
        return names.toString();
    }

    /** As NAME,SETTING,SETTING;... */
    static String types() {
        StringBuilder text = new StringBuilder();
        for (EventType type : FlightRecorder.getFlightRecorder().getEventTypes()) {
            text.append(type.getName());
            for (SettingDescriptor setting : type.getSettingDescriptors()) {
                text.append(',').append(setting.getName());
            }
            text.append(';');
        }
        return text.toString();
    }

    static Object obey(String[] words) throws Exception {
        switch (words[0]) {
            case "gc":
                System.gc();
                break;
            case "order":
                order(Integer.parseInt(words[1]), Integer.parseInt(words[2]));
                break;
            case "refund":
                refund();
                break;
            case "thread":
                Thread thread = new Thread(words[1]);
                thread.start();
                thread.join();
                break;
            case "spawn":
                return new ProcessBuilder(Arrays.copyOfRange(words, 1, words.length))
                    .start()
                    .waitFor();
            case "write":
                try (FileOutputStream out = new FileOutputStream(words[1])) {
                    out.write(1);
                }
                break;
            case "keep":
                kept = new byte[Integer.parseInt(words[1]) << 20];
                Arrays.fill(kept, (byte) 1);
                break;
            case "burn":
                burn(Long.parseLong(words[1]));
                break;
            case "collections":
                return ManagementFactory.getGarbageCollectorMXBeans()
                    .stream()
                    .mapToLong(collector -> collector.getCollectionCount())
                    .sum();
            case "types":
                return types();
            case "recordings":
                return recordings();
            case "begin":
                own = new Recording();
                own.setToDisk(words[1].equals("disk"));
                own.enable("jdk.FileWrite").withoutThreshold();
                own.start();
                break;
            case "end":
                own.dump(Paths.get(words[1]));
                own.close();
                break;
            case "halt":
                Runtime.getRuntime().halt(0);
                break;
            default:
                System.exit(0);
        }
        return System.currentTimeMillis();
    }

    public static void main(String[] args) throws Exception {
        BufferedReader in = new BufferedReader(new InputStreamReader(System.in, "UTF-8"));
        System.out.println("ready");
        for (String line; (line = in.readLine()) != null;) {
            System.out.println("done " + obey(line.split(" ")));
        }
    }
}
