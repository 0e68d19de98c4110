package jakarta.jms;

/** As much of the standard interface as Post needs. */
public interface JMSConsumer {
    Message receive();

    void setMessageListener(MessageListener listener);
}
