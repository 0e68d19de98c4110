package ijen.hooks;

import java.lang.reflect.Method;

/** Names destinations through the JMS interfaces, which the boot loader cannot see. */
final class JmsNames extends ClassValue<Method[]> {
    private static final String UNKNOWN = "(unknown)";
    private static final int QUEUE = 0, TOPIC = 1, TEMPORARY_QUEUE = 2, TEMPORARY_TOPIC = 3,
                             MESSAGE = 4, PRODUCER = 5;

    /** An interface and one of its methods, for each of those. */
    private static final String[][] KINDS = {{"Queue", "getQueueName"}, {"Topic", "getTopicName"},
        {"TemporaryQueue", "getQueueName"}, {"TemporaryTopic", "getTopicName"},
        {"Message", "getJMSDestination"}, {"MessageProducer", "getDestination"}};

    private static final JmsNames METHODS = new JmsNames();

    /** `first` is the first argument of send: a destination, or else the message. */
    static String ofSending(Object producer, Object first) {
        String name = ofDestination(first);
        return name != UNKNOWN ? name : ofDestination(call(producer, PRODUCER));
    }

    static String ofMessage(Object message) {
        return ofDestination(call(message, MESSAGE));
    }

    private static String ofDestination(Object destination) {
        if (destination == null)
            return UNKNOWN;
        Method[] methods = METHODS.get(destination.getClass());
        if (methods[TEMPORARY_QUEUE] != null)
            return "queue://(temporary)";
        if (methods[TEMPORARY_TOPIC] != null)
            return "topic://(temporary)";
        Object name = call(destination, QUEUE);
        if (name != null)
            return "queue://".concat((String) name);
        name = call(destination, TOPIC);
        return name != null ? "topic://".concat((String) name) : UNKNOWN;
    }

    private static Object call(Object object, int kind) {
        try {
            Method method = object != null ? METHODS.get(object.getClass())[kind] : null;
            return method != null ? method.invoke(object) : null;
        } catch (Throwable e) {
            return null;
        }
    }

    @Override
    protected Method[] computeValue(Class<?> type) {
        Method[] methods = new Method[KINDS.length];
        find(type, methods);
        return methods;
    }

    private static void find(Class<?> type, Method[] methods) {
        if (type == null)
            return;
        String name = type.getName();
        if (name.startsWith("javax.jms.") || name.startsWith("jakarta.jms.")) {
            for (int i = 0; i < KINDS.length; i++) {
                try {
                    if (KINDS[i][0].equals(type.getSimpleName()))
                        methods[i] = type.getMethod(KINDS[i][1]);
                } catch (NoSuchMethodException | LinkageError ignored) {
                }
            }
        }
        find(type.getSuperclass(), methods);
        for (Class<?> face : type.getInterfaces()) find(face, methods);
    }
}
