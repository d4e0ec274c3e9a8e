"""Arrays in, arrays out. Nothing here knows of fits, tables or words: it imports only numpy and scipy."""
