package ijen.hooks;

/** Where drivers keep the text of a statement, for one that was prepared before the recording. */
final class Drivers extends ClassValue<Member[][]> {
    /** A class or a superclass, and the fields that lead from it to a String. */
    private static final String[][] PATHS = {
        {"org.h2.jdbc.JdbcPreparedStatement", "command", "sql"},
        {"org.postgresql.jdbc.PgPreparedStatement", "preparedQuery", "key", "sql"},
        {"org.apache.derby.impl.jdbc.EmbedPreparedStatement", "SQLText"},
        {"org.apache.derby.client.am.ClientPreparedStatement", "sql_"},
        {"org.mariadb.jdbc.ClientSidePreparedStatement", "sqlQuery"},
        {"com.mysql.jdbc.PreparedStatement", "originalSql"},
        {"com.mysql.cj.jdbc.ClientPreparedStatement", "query", "originalSql"},
        {"com.microsoft.sqlserver.jdbc.SQLServerPreparedStatement", "userSQL"},
    };
    private static final Member[] USUAL = {new Member("sql")};
    static final Drivers ALL = new Drivers();

    private Drivers() {}

    /** Null when it cannot be found. */
    String textOf(Object statement) throws Throwable {
        Member[][] paths = get(statement.getClass());
        for (int i = 0; i < paths.length; i++) {
            try {
                Object found = follow(statement, paths[i]);
                if (found instanceof String)
                    return (String) found;
            } catch (IncompatibleClassChangeError noSuchField) {
                paths[i] = null;
            }
        }
        return null;
    }

    private static Object follow(Object value, Member[] path) throws Throwable {
        for (int i = 0; path != null && i < path.length && !(value instanceof String); i++)
            value = path[i].of(value);
        return value;
    }

    @Override
    protected Member[][] computeValue(Class<?> own) {
        Member[] usual = USUAL[0].isIn(own) ? USUAL : null;
        for (Class<?> type = own; type != null; type = type.getSuperclass()) {
            for (String[] names : PATHS) {
                if (!names[0].equals(type.getName()))
                    continue;
                Member[] path = new Member[names.length - 1];
                for (int i = 0; i < path.length; i++) path[i] = new Member(names[i + 1]);
                return new Member[][] {path[0].isIn(own) ? path : null, usual};
            }
        }
        return new Member[][] {usual};
    }
}
