"""Tables, subtitles, pages and annotated video."""
