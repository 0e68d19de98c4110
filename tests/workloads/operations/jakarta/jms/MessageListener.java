package jakarta.jms;

/** As much of the standard interface as Post needs. */
public interface MessageListener {
    void onMessage(Message message);
}
