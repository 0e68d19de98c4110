import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Semaphore;
import javax.jms.Connection;
import javax.jms.Destination;
import javax.jms.JMSException;
import javax.jms.Message;
import javax.jms.MessageConsumer;
import javax.jms.MessageListener;
import javax.jms.MessageProducer;
import javax.jms.Session;
import javax.jms.TextMessage;
import javax.jms.TopicSession;
import org.apache.activemq.ActiveMQConnectionFactory;

/** Exchanges messages through an ActiveMQ broker in its own JVM, once it has read a line. */
public final class Warehouse {
    private static final Semaphore DELIVERED = new Semaphore(0);
    private static final List<Session> SESSIONS = new ArrayList<>();
    private static Connection connection;
    private static volatile long packingNanos;

    private Warehouse() {}

    public static void main(String[] args) throws Exception {
        connection = new ActiveMQConnectionFactory("vm://localhost?broker.persistent=false"
            + "&broker.useJmx=false&jms.redeliveryPolicy.maximumRedeliveries=0")
                         .createConnection();
        connection.start();
        Session session = session();
        listen(session.createQueue("orders"), new Packer());
        listen(session.createTopic("news"), message -> DELIVERED.release());
        System.out.println("ready");
        BufferedReader in = new BufferedReader(new InputStreamReader(System.in, "UTF-8"));
        in.readLine();
        listen(session.createQueue("returns"), Warehouse::refund);
        long start = System.nanoTime();
        trade(session);
        DELIVERED.acquire(20 + 6 + 5);
        for (Session each : SESSIONS) each.close(); // Which waits for its listener to return.
        System.out.println("elapsed " + (System.nanoTime() - start));
        System.out.println("packed " + packingNanos);
        in.readLine();
        System.exit(0);
    }

    private static Session session() throws JMSException {
        SESSIONS.add(connection.createSession(false, Session.AUTO_ACKNOWLEDGE));
        return SESSIONS.get(SESSIONS.size() - 1);
    }

    private static void listen(Destination from, MessageListener listener) throws JMSException {
        session().createConsumer(from).setMessageListener(listener);
    }

    static void trade(Session session) throws JMSException {
        MessageProducer orders = session.createProducer(session.createQueue("orders"));
        MessageProducer any = session.createProducer(null);
        TopicSession topics = (TopicSession) session;
        for (int i = 0; i < 20; i++) orders.send(session.createTextMessage(i < 2 ? "bad" : "good"));
        for (int i = 0; i < 6; i++)
            topics.createPublisher(session.createTopic("news")).publish(session.createMessage());
        for (int i = 0; i < 5; i++)
            any.send(session.createQueue("returns"), session.createMessage());

        Destination replies = session.createTemporaryQueue();
        MessageConsumer consumer = session.createConsumer(replies);
        for (int i = 0; i < 3; i++) {
            any.send(replies, session.createTextMessage("hunter".concat("2")));
            Errands.check(consumer.receive() != null);
        }
        Errands.check(consumer.receive(1) == null);
        any.close();
        Errands.fails(JMSException.class, () -> {
            any.send(session.createQueue("returns"), session.createMessage());
            return null;
        });
    }

    private static void refund(Message message) {
        DELIVERED.release();
    }

    static class Worker implements MessageListener {
        @Override
        public void onMessage(Message message) {
            long start = System.nanoTime();
            try {
                Thread.sleep(20);
                if (((TextMessage) message).getText().equals("bad"))
                    throw new IllegalArgumentException();
            } catch (InterruptedException | JMSException e) {
                throw new IllegalStateException(e);
            } finally {
                packingNanos += System.nanoTime() - start;
                DELIVERED.release();
            }
        }
    }

    static final class Packer extends Worker {
        @Override
        public void onMessage(Message message) {
            super.onMessage(message);
        }
    }
}
