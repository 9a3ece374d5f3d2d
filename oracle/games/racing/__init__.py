"""One lap in a top-down car that sees seven distances and its speed."""
