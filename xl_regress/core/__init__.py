"""The numpy engine. It knows nothing of spreadsheets."""
