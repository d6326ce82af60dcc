"""Languages, builds, what a program may read, and the calling conventions of jury programs."""
