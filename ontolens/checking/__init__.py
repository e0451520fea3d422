"""`check`: contradictions, values out of range, unknown terms and missing files."""
