"""Each row is a function that measures, checks what it measured, and yields lines of the table."""
