"""The review application: a page on this machine, from which the methods of an `Archive` are called."""
