"""A user's own decisions: tables and logs, read into `Decisions` with an inferred or a given schema."""
