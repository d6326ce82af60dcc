"""Results for people and for programs: the terminal, JSON, JUnit and HTML."""
