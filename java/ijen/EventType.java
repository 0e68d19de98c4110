package ijen;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.Locale;

/**
 * A kind of event of the application's own. It is immutable, and meant for a static field:
 *
 * <pre>
 * static final EventType ORDER = new EventType("shop.Order").withText("shopper").withLong("items");
 * ORDER.emit("ann", 3);
 * </pre>
 *
 * Making one throws IllegalArgumentException for a bad name or more than 16 fields, whether or not
 * anything is recording.
 */
public final class EventType {
    // src/agent/api/custom.c has the same rules.
    private static final int MAX_FIELDS = 16, MAX_NAME = 127;
    private static final String KEYWORDS = " abstract assert boolean break byte case catch char"
        + " class const continue default do double else enum extends false final finally float for"
        + " goto if implements import instanceof int interface long native new null package"
        + " private protected public return short static strictfp super switch synchronized this"
        + " throw throws transient true try void volatile while ";
    private static final String OWN_FIELDS =
        " starttime duration eventthread stacktrace context event ";
    private static final String OWN_PACKAGES = " java jdk ijen profiler datadog ";

    private final String name;
    private final String fields; // ",shopper:text,items:long"
    private final String kinds; // Their first letters: "tl"
    private volatile long handle;

    /** A type with no fields, named like a class of the application's own. */
    public EventType(String name) {
        this(name, "", "");
        String[] parts = name.split("\\.", -1);
        boolean isValid = name.length() <= MAX_NAME && !isAmong(OWN_PACKAGES, parts[0]);
        for (String part : parts) isValid &= isIdentifier(part);
        if (!isValid)
            throw new IllegalArgumentException("'" + name + "' cannot name an event type; name it"
                + " like a Java class, as in shop.Order, and outside java, jdk, ijen, profiler and"
                + " datadog");
    }

    private EventType(String name, String fields, String kinds) {
        this.name = name;
        this.fields = fields;
        this.kinds = kinds;
    }

    /** This type with one more field, which takes any Number. */
    public EventType withLong(String field) {
        return with(field, "long");
    }

    /** This type with one more field, which takes any Number. */
    public EventType withDouble(String field) {
        return with(field, "double");
    }

    /** This type with one more field, which takes any object's toString. */
    public EventType withText(String field) {
        return with(field, "text");
    }

    /**
     * Records an event with this thread's stack and request, and a value for each field in order.
     * One that is missing or of the wrong kind is recorded as having no value.
     */
    public void emit(Object... values) {
        if (IjenBridge.isRecording)
            record(values);
    }

    private void record(Object[] values) {
        if (handle == 0)
            handle = IjenBridge.define(name.getBytes(UTF_8), fields.getBytes(UTF_8));
        if (handle == IjenBridge.NOT_RECORDED)
            return;
        long[] numbers = new long[kinds.length()];
        String[] texts = kinds.indexOf('t') >= 0 ? new String[numbers.length] : null;
        for (int i = 0; i < numbers.length; i++) {
            char kind = kinds.charAt(i);
            Object value = values != null && i < values.length ? values[i] : null;
            if (kind == 't')
                texts[i] = textOf(value);
            else
                numbers[i] = bitsOf(value, kind == 'd');
        }
        IjenBridge.emit(handle, numbers, texts);
    }

    /** An application must not fail because somebody began to record it. */
    private static String textOf(Object value) {
        try {
            return value != null ? value.toString() : null;
        } catch (Throwable e) {
            return null;
        }
    }

    /** The two values for "none" are JFR's. */
    private static long bitsOf(Object value, boolean isDouble) {
        long none = isDouble ? Double.doubleToRawLongBits(Double.NaN) : Long.MIN_VALUE;
        if (!(value instanceof Number))
            return none;
        try {
            Number number = (Number) value;
            return isDouble ? Double.doubleToRawLongBits(number.doubleValue()) : number.longValue();
        } catch (Throwable e) {
            return none;
        }
    }

    private EventType with(String field, String kind) {
        String fault = null, lowered = field.toLowerCase(Locale.ROOT);
        if (!isIdentifier(field))
            fault = "'" + field + "' is no field; name it as in Java";
        else if (isAmong(OWN_FIELDS, lowered)
            || fields.toLowerCase(Locale.ROOT).contains("," + lowered + ":"))
            fault = "it has a field " + field + " already; choose another name";
        else if (kinds.length() == MAX_FIELDS)
            fault = "it has more than " + MAX_FIELDS + " fields";
        if (fault != null)
            throw new IllegalArgumentException("event type " + name + ": " + fault);
        return new EventType(name, fields + "," + field + ":" + kind, kinds + kind.charAt(0));
    }

    private static boolean isIdentifier(String word) {
        return word.length() <= MAX_NAME && word.matches("[a-zA-Z]\\w*")
            && !isAmong(KEYWORDS, word);
    }

    private static boolean isAmong(String words, String word) {
        return words.contains(" " + word + " ");
    }
}
