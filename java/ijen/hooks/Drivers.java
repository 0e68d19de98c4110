package ijen.hooks;

/** Where drivers keep the text of a statement, for one that was prepared before the recording. */
final class Drivers extends ClassValue<Member[]> {
    /** A class or a superclass, and the fields that lead from it to a String. */
    private static final String[][] PATHS = {
        {"org.h2.jdbc.JdbcPreparedStatement", "command", "sql"},
        {"org.postgresql.jdbc.PgPreparedStatement", "preparedQuery", "key", "sql"},
        {"org.apache.derby.impl.jdbc.EmbedPreparedStatement", "SQLText"},
        {"org.apache.derby.client.am.ClientPreparedStatement", "sql_"},
        {"org.mariadb.jdbc.ClientSidePreparedStatement", "sqlQuery"},
        {"com.mysql.cj.jdbc.ClientPreparedStatement", "query", "originalSql"},
        {"com.microsoft.sqlserver.jdbc.SQLServerPreparedStatement", "userSQL"},
    };
    private static final Member[] USUAL = {new Member("sql")};
    private static final Drivers ALL = new Drivers();

    private Drivers() {}

    /** Null when it cannot be found. */
    static String textOf(Object statement) {
        Member[] path = ALL.get(statement.getClass());
        String text = follow(statement, path);
        return text != null || path == USUAL ? text : follow(statement, USUAL);
    }

    private static String follow(Object value, Member[] path) {
        try {
            for (int i = 0; i < path.length && !(value instanceof String); i++)
                value = path[i].of(value);
        } catch (Throwable noSuchField) {
            return null;
        }
        return value instanceof String ? (String) value : null;
    }

    @Override
    protected Member[] computeValue(Class<?> type) {
        for (; type != null; type = type.getSuperclass()) {
            for (String[] names : PATHS) {
                if (!names[0].equals(type.getName()))
                    continue;
                Member[] path = new Member[names.length - 1];
                for (int i = 0; i < path.length; i++) path[i] = new Member(names[i + 1]);
                return path;
            }
        }
        return USUAL;
    }
}
