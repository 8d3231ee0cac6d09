"""Spanish, French, Italian and Portuguese: one set of rules, and a table for each language."""
