package jakarta.jms;

/** As much of the standard interface as Post needs. */
public interface Queue {
    String getQueueName();
}
