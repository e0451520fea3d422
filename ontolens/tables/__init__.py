"""CSV files and spreadsheets, in and out."""
