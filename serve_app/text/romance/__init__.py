"""Spanish, French, Italian and Portuguese: one reader, and a table for each."""
