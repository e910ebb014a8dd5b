"""The SQLite files. They hold arrays and pictures, and know no method."""
