import java.sql.SQLException;
import java.util.Set;
import javax.persistence.Entity;
import javax.persistence.Id;
import javax.persistence.JoinColumn;
import javax.persistence.OneToMany;
import javax.persistence.Table;
import org.hibernate.EmptyInterceptor;
import org.hibernate.Session;
import org.hibernate.SessionFactory;
import org.hibernate.annotations.Proxy;
import org.hibernate.cfg.Configuration;

/** A part of {@link Store}: Hibernate, with its classic N+1. It says which statements it makes. */
final class Mapped {
    private static SessionFactory sessions;

    private Mapped() {}

    @Entity(name = "Item")
    @Table(name = "items")
    @Proxy(lazy = false)
    public static class Item {
        @Id int id;
        @OneToMany @JoinColumn(name = "id", updatable = false, insertable = false) Set<Note> notes;
    }

    @Entity(name = "Note")
    @Table(name = "log")
    @Proxy(lazy = false)
    public static class Note {
        @Id String note;
    }

    static final class Witness extends EmptyInterceptor {
        private static final long serialVersionUID = 1;
        private final String job;

        Witness(String job) {
            this.job = job;
        }

        @Override
        public String onPrepareStatement(String sql) {
            Truth.add(job, sql, false, sql.contains("from items") ? Store.ITEMS : 0, 0);
            return sql;
        }
    }

    static void countNotes(String job, String query) throws SQLException {
        Store.withConnection(job, connection -> {
            Session session = sessions.openSession(connection, new Witness(job));
            for (Object item : session.createQuery(query).list())
                Truth.saw(((Item) item).notes.size());
            session.close();
        });
    }

    static final class Jobs {
        private Jobs() {}

        static void lazily() throws SQLException {
            countNotes("lazily", "from Item");
        }

        static void joined() throws SQLException {
            countNotes("joined", "from Item i left join fetch i.notes");
        }
    }

    static void run() throws SQLException {
        if (sessions == null)
            sessions =
                new Configuration()
                    .addAnnotatedClass(Item.class)
                    .addAnnotatedClass(Note.class)
                    .setProperty("hibernate.dialect", "org.hibernate.dialect.PostgreSQLDialect")
                    .setProperty("hibernate.temp.use_jdbc_metadata_defaults", "false")
                    .buildSessionFactory();
        for (int i = 0; i < 3; i++) {
            Jobs.lazily();
            Jobs.joined();
        }
    }
}
