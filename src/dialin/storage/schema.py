"""The tables that every dialin database has. Users have stored them: change them only with FORMAT."""

FORMAT = 1

TABLES = {
    "dialin_format": ["CREATE TABLE dialin_format (version INTEGER NOT NULL)"],
    # The kind is "study" or "bandit".
    "dialin_names": [
        "CREATE TABLE dialin_names (name TEXT NOT NULL, kind TEXT NOT NULL, PRIMARY KEY (name))"
    ],
    # The body is JSON as text, since JSONB would reorder its keys.
    "dialin_events": [
        "CREATE TABLE dialin_events ("
        "name TEXT NOT NULL, position INTEGER NOT NULL, body TEXT NOT NULL, PRIMARY KEY (name, position))"
    ],
}
