"""Computing complexity metrics and cues from image files."""
