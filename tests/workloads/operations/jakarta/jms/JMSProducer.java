package jakarta.jms;

/** As much of the standard interface as Post needs. */
public interface JMSProducer {
    JMSProducer send(Queue queue, Message message);
}
