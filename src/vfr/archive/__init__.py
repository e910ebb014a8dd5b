"""An index as the catalogue of an archive: who is in it, and the decisions by which a user names them."""
