package shop;

final class Addresses {
    private Addresses() {}

    static int countValid(int list) {
        int valid = 0;
        for (int i = 0; i < 5000; i++) {
            valid += isValid(i % 10 == 0 ? "ann@shop.example" : "-") ? 1 : 0;
        }
        return valid;
    }

    /** Compiles the same regular expression on every call. */
    private static boolean isValid(String address) {
        return address.matches("[a-z0-9][a-z0-9._%+-]*@([a-z0-9-]+\\.)+(com|net|org|example)");
    }
}
