import jakarta.jms.JMSConsumer;
import jakarta.jms.JMSProducer;
import jakarta.jms.Message;
import jakarta.jms.MessageListener;
import jakarta.jms.Queue;
import java.util.ArrayDeque;

/** A provider of jakarta.jms, which delivers to a listener from within the send. */
final class Post {
    private final Box letters = new Box("letters"), bells = new Box("bells");

    Post() {
        bells.setMessageListener(message -> letters.send(letters, () -> letters));
    }

    void sendAll() {
        for (int i = 0; i < 4; i++) bells.send(bells, () -> bells);
        for (int i = 0; i < 4; i++) Errands.check(letters.receive() != null);
        Errands.check(letters.receive() == null && letters.receiverName() != null);
    }

    private static final class Box implements Queue, JMSProducer, JMSConsumer {
        private final ArrayDeque<Message> messages = new ArrayDeque<>();
        private final String name;
        private MessageListener listener;

        Box(String name) {
            this.name = name;
        }

        @Override
        public String getQueueName() {
            return name;
        }

        @Override
        public JMSProducer send(Queue queue, Message message) {
            if (listener != null)
                listener.onMessage(message);
            else
                messages.add(message);
            return this;
        }

        @Override
        public Message receive() {
            return messages.poll();
        }

        String receiverName() {
            return name;
        }

        @Override
        public void setMessageListener(MessageListener newListener) {
            listener = newListener;
        }
    }
}
